/*
 * A mark at distance d from the start of a chunk of thread 0 lies in chunk floor(d / chunk), whose number
 * must equal the mark's thread, modulo the threads. That confines 1 / chunk to some intervals. Each further
 * mark cuts them down, and the search follows the interval of the largest chunks first.
 */
#include "query/schedule.h"

#include "base/compiler.h"
#include "base/vec.h"

#include <math.h>

enum {
    SMALLEST_CHUNK = 4000,
    /** Where a loop does not start with its block, the first mark's place in its chunk is tried in steps. */
    PHASES = 32,
    /** A fit must be 2 to the power of this times less likely than chance. */
    SURPRISE_BITS = 10,
    /** Bounds the search, where threads took their pages in no order. */
    STEPS_PER_MARK = 64
};

/** Chunks per byte that explain the marks before `next`. */
struct interval {
    double low, high;
    size_t next;
};

struct search {
    const struct nt_mark *marks;
    size_t count;
    uint32_t threads;
    bool cyclic;
    double anchor; /**< An offset, */
    double phase,
        phase_span; /**< and the chunks that lie before it: from `phase`, up to `phase_span` more. */
    size_t steps_left;
    NT_VEC(struct interval) open;
};

/** Leaves the part of @p interval that its next mark allows first on top, and the rest below it. */
static void narrow(struct search *search, struct interval interval)
{
    const struct nt_mark *mark = &search->marks[interval.next];
    const double distance = (double)mark->offset + 0.5 - search->anchor, threads = search->threads;
    const double reached = floor(interval.low * distance + search->phase);
    const double chunk =
        mark->thread + (search->cyclic ? threads * ceil((reached - mark->thread) / threads) : 0);
    const double low = (chunk - search->phase - search->phase_span) / distance;
    const double high = (chunk + 1 - search->phase) / distance, rest = low + threads / distance;
    if (rest < interval.high && search->cyclic)
        *NT_VEC_PUSH(&search->open) = (struct interval){NT_MAX(rest, high), interval.high, interval.next};
    if (low < interval.high && high > interval.low)
        *NT_VEC_PUSH(&search->open) =
            (struct interval){NT_MAX(low, interval.low), NT_MIN(high, interval.high), interval.next + 1};
}

static bool find_chunk(struct search *search, uint64_t size, struct nt_schedule *schedule)
{
    search->open.count = 0;
    *NT_VEC_PUSH(&search->open) = (struct interval){1 / (double)size, 1.0 / SMALLEST_CHUNK, 0};
    for (size_t steps = 0; search->open.count > 0 && steps < search->steps_left; steps++) {
        const struct interval interval = search->open.items[--search->open.count];
        if (interval.next == search->count) {
            const double chunk = 2 / (interval.low + interval.high);
            const double origin = search->anchor - (search->phase + search->phase_span / 2) * chunk;
            *schedule = (struct nt_schedule){origin, chunk, search->threads, search->cyclic};
            return true;
        }
        narrow(search, interval);
    }
    return false;
}

static bool explains(const struct nt_schedule *schedule, const struct nt_mark *marks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (nt_schedule_thread(schedule, marks[i].offset) != marks[i].thread)
            return false;
    return true;
}

/** How often the thread changes from one mark to the next; 0 if some thread is not of the team. */
static size_t count_turns(const struct nt_mark *marks, size_t count, uint32_t threads)
{
    size_t turns = 0;
    for (size_t i = 0; i < count; i++) {
        if (marks[i].thread >= threads)
            return 0;
        turns += i > 0 && marks[i].thread != marks[i - 1].thread;
    }
    return turns;
}

/** A wrong schedule explains a mark one time in as many as there are threads. */
static bool rule_out_chance(size_t marks, uint64_t size, uint32_t threads)
{
    const double candidates = (double)size / SMALLEST_CHUNK * PHASES;
    return (double)marks * log2(threads) >= log2(candidates) + SURPRISE_BITS;
}

bool nt_schedule_fit(const struct nt_mark *marks, size_t count, uint64_t size, uint32_t threads,
                     struct nt_schedule *schedule)
{
    if (threads < 2 || size / threads < SMALLEST_CHUNK)
        return false;
    const struct nt_schedule block_wise = {0, (double)size / threads, threads, false};
    if (explains(&block_wise, marks, count)) {
        *schedule = block_wise;
        return true;
    }
    const size_t turns = count_turns(marks, count, threads);
    if (turns + 1 < threads || !rule_out_chance(count, size, threads))
        return false;
    /* With a single round, the loop is block-wise but stops short of the block's end. */
    const bool cyclic = turns >= threads;
    struct search search = {marks, count, threads, cyclic, .steps_left = count * STEPS_PER_MARK};
    bool found = find_chunk(&search, size, schedule);
    search.anchor = (double)marks[0].offset;
    search.phase_span = 1.0 / PHASES;
    for (int phase = 0; !found && turns > threads && phase < PHASES; phase++) {
        search.phase = marks[0].thread + (double)phase / PHASES;
        found = find_chunk(&search, size, schedule);
    }
    NT_VEC_FREE(&search.open);
    return found;
}

uint32_t nt_schedule_thread(const struct nt_schedule *schedule, uint64_t offset)
{
    const double chunk = floor(((double)offset + 0.5 - schedule->origin) / schedule->chunk);
    if (!schedule->cyclic)
        return (uint32_t)fmin(chunk, schedule->threads - 1);
    return (uint32_t)(chunk - schedule->threads * floor(chunk / schedule->threads));
}
