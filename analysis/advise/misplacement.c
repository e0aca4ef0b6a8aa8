#include "advise/misplacement.h"

#include "advise/bindings.h"
#include "advise/tiers.h"

#define MUCH_REMOTE 0.2
#define MANY_REMOTE_TOUCHES 0.1
#define NEARLY_ALL 0.85
/** Remote pages beyond those that the data's own sharing explains. */
#define AVOIDABLE_REMOTE 0.1
#define RARELY_WRITTEN 0.03
/** A rank that reads a table which all ranks share finds half of it remote at best. */
#define MOSTLY_REMOTE 0.6

enum {
    /** Fewer estimated touches within a team cannot show how its threads divided the pages. */
    LEAST_ESTIMATED_TOUCHES = 8
};

bool nt_is_mostly_one_threads(const struct nt_histogram *touchers)
{
    return touchers->total > 0 &&
           nt_fraction(nt_histogram_largest(touchers)->amount, touchers->total) >= NEARLY_ALL;
}

static bool is_touched_in_teams(const struct nt_page_log *log)
{
    return log->touches_in_teams * 2 > log->touches;
}

/* Of a parallel loop's few estimated touches, those at one line may be a single thread's by chance. */
bool nt_is_touched_serially(const struct nt_object_study *object)
{
    const struct nt_page_log *log = &object->page_log;
    return nt_is_mostly_one_threads(&object->pages.touchers) &&
           (!log->touches_estimated || !is_touched_in_teams(log) || nt_is_mostly_one_threads(&log->touchers));
}

bool nt_huge_pages_defeat_division(const struct nt_object_study *object)
{
    const struct nt_page_log *log = &object->page_log;
    return log->touched_huge * 2 > object->touched &&
           object->bytes < 2 * log->huge_page_size * log->users.bins.count;
}

/**
 * Then a memory policy or a full node placed them, and not the first touch. That shows in the number of
 * touches too. A stray huge page does not: the kernel may have joined small ones there, while a thread
 * faulted on them.
 */
static bool pages_ignore_their_touch(const struct nt_object_study *object)
{
    const struct nt_page_log *log = &object->page_log;
    return nt_fraction(log->touched_remotely, log->touch_nodes.total) > MUCH_REMOTE &&
           nt_fraction(log->remote_touches, log->touches) > MANY_REMOTE_TOUCHES;
}

/** Whether one node serves far more than its part. */
static bool is_lopsided(const struct nt_page_use *pages)
{
    const double even = 1.0 / (double)NT_MAX(pages->user_nodes, 2);
    return pages->concentration >= (1 + even) / 2;
}

static enum nt_misplacement judge_shared(const struct nt_object_study *object)
{
    if (nt_fraction(object->page_log.written, object->page_log.users.total) < RARELY_WRITTEN)
        return NT_MISPLACEMENT_READ_BY_ALL;
    return is_lopsided(&object->pages) ? NT_MISPLACEMENT_USED_BY_ALL : NT_MISPLACEMENT_NONE;
}

static enum nt_misplacement judge_divided(const struct nt_study *study, const struct nt_object_study *object)
{
    const struct nt_page_use *pages = &object->pages;
    const struct nt_page_log *log = &object->page_log;
    const bool on_one_node = pages->concentration >= NEARLY_ALL;
    if (pages_ignore_their_touch(object))
        return NT_MISPLACEMENT_NONE;
    /* The users' own touches do not explain it: they moved, or the pages were there before the block. */
    if (log->touches == 0 ||
        (pages->pattern == NT_PAGES_DIVIDED && pages->foreign_share < pages->remote_share / 2)) {
        if (!study->predicted && nt_process_is_unpinned(study, study->process) &&
            (log->touches > 0 || !on_one_node))
            return NT_MISPLACEMENT_THREADS_MOVED;
        if (log->users.bins.count == 1 && log->touches > 0)
            return NT_MISPLACEMENT_NONE;
        return on_one_node || log->touches > 0 ? NT_MISPLACEMENT_SERIAL : NT_MISPLACEMENT_MISMATCH;
    }
    if (is_touched_in_teams(log) && log->touches_estimated && log->touches < LEAST_ESTIMATED_TOUCHES &&
        study->predicted)
        return NT_MISPLACEMENT_NONE;
    if (nt_is_touched_serially(object) &&
        !(is_touched_in_teams(log) && nt_huge_pages_defeat_division(object)))
        return NT_MISPLACEMENT_SERIAL;
    return pages->pattern == NT_PAGES_DIVIDED && pages->remote_share > pages->mixing + AVOIDABLE_REMOTE
               ? NT_MISPLACEMENT_MISMATCH
               : NT_MISPLACEMENT_NONE;
}

static bool users_come_and_go(const struct nt_study *study, const struct nt_object_study *object)
{
    uint64_t cost = 0;
    NT_VEC_EACH (user, &object->page_log.users.bins) {
        cost += nt_row_changes_hands(study, (uint32_t)user->key) ? user->amount : 0;
    }
    return cost * 2 > object->page_log.users.total;
}

enum nt_misplacement nt_misplacement_of(const struct nt_study *study, const struct nt_object_study *object)
{
    const struct nt_page_use *pages = &object->pages;
    if (pages->remote_share < MUCH_REMOTE || !nt_object_is_uncached(object))
        return NT_MISPLACEMENT_NONE;
    if (nt_object_row(study, object)->allocator == NT_ALLOCATOR_MPI_SHARED_WINDOW)
        return pages->remote_share >= MOSTLY_REMOTE ? NT_MISPLACEMENT_WINDOW : NT_MISPLACEMENT_NONE;
    if (nt_thread_count(&study->processes[study->process]) < 2)
        return nt_process_is_unpinned(study, study->process) ? NT_MISPLACEMENT_THREADS_MOVED
                                                             : NT_MISPLACEMENT_NONE;
    if (users_come_and_go(study, object) && !nt_is_touched_serially(object))
        return !study->predicted && nt_process_is_unpinned(study, study->process)
                   ? NT_MISPLACEMENT_THREADS_MOVED
                   : NT_MISPLACEMENT_NONE;
    return pages->pattern == NT_PAGES_SHARED ? judge_shared(object) : judge_divided(study, object);
}

struct nt_spot nt_touching_spot(const struct nt_study *study, const struct nt_object_study *object)
{
    return nt_spot_of_touch(study->catalog, object->pages.touch_frame,
                            nt_label(study->labels, object->label)->spot);
}

nt_string nt_touching_function(const struct nt_study *study, const struct nt_object_study *object)
{
    return nt_spot_place(study->catalog, nt_touching_spot(study, object))->function;
}

/** 0 if the stack does not reach the user's code. */
static uint32_t touch_line(const struct nt_study *study, const struct nt_object_study *object)
{
    const struct nt_spot spot = nt_touching_spot(study, object);
    return spot.frame && !nt_spot_place(study->catalog, spot)->system
               ? nt_label_touch_line(study->labels, object->pages.touch_frame, object->label)
               : 0;
}

void nt_case_add_remote(struct nt_case *found, const struct nt_study *study,
                        const struct nt_object_study *object)
{
    const struct nt_page_log *log = &object->page_log;
    nt_case_add_object(found, study, object, object->pages.remote.total)->touch_line =
        touch_line(study, object);
    found->samples += (uint64_t)((double)log->samples * object->pages.remote_share);
    found->whole += log->users.total;
    found->slowdown = NT_MAX(found->slowdown, nt_remote_slowdown(study->machine));
    found->unmeasured = study->predicted;
    nt_histogram_add_all(&found->stake, &object->pages.remote);
    nt_histogram_add_all(&found->uses, &object->loops);
}

void nt_case_blame_touch(struct nt_case *found, const struct nt_study *study,
                         const struct nt_object_study *object)
{
    const uint32_t line = touch_line(study, object);
    if (line)
        nt_histogram_add(&found->faulty, line, object->pages.remote.total);
    NT_VEC_EACH (toucher, &object->pages.touchers.bins)
        nt_histogram_add(&found->culprits, study->catalog->threads.items[toucher->key].index,
                         toucher->amount);
}
