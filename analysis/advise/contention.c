#include "advise/contention.h"

#include "advise/wording.h"

#include <inttypes.h>

/** Threads use the same bytes if they meet this often, compared with how often each meets itself. */
#define SAME_BYTES 0.25
#define LEAST_CONTENDED 0.2

enum {
    MOST_EXAMPLES = 3
};

/** The contended lines on which one object is the costliest. Few samples fall on each, so they are judged
 * together. */
struct quarrel {
    uint32_t object;
    struct nt_contended_line sums;
    NT_VEC(struct nt_contended_line) lines;
    size_t costliest; /**< In `lines`. */
    uint64_t highest_cost;
};

struct quarrels {
    NT_VEC(struct quarrel) all;
    struct nt_map positions;
};

static void add_line(struct quarrels *quarrels, const struct nt_contended_line *line)
{
    struct nt_histogram objects = {0};
    for (const struct nt_line_cell *cell = line->first; cell < line->end; cell++)
        nt_histogram_add(&objects, cell->object, cell->cost);
    const uint32_t object = (uint32_t)nt_histogram_largest(&objects)->key;
    uint64_t *position = nt_map_insert(&quarrels->positions, object);
    if (!*position) {
        NT_VEC_PUSH(&quarrels->all)->object = object;
        *position = quarrels->all.count;
    }
    struct quarrel *quarrel = &quarrels->all.items[*position - 1];
    if (objects.total > quarrel->highest_cost) {
        quarrel->highest_cost = objects.total;
        quarrel->costliest = quarrel->lines.count;
    }
    *NT_VEC_PUSH(&quarrel->lines) = *line;
    quarrel->sums.crossing_pairs += line->crossing_pairs;
    quarrel->sums.crossing_meetings += line->crossing_meetings;
    quarrel->sums.own_pairs += line->own_pairs;
    quarrel->sums.own_meetings += line->own_meetings;
    nt_histogram_free(&objects);
}

/* Threads that all update random elements meet in a byte only now and then, but as often as each meets
 * itself. Threads with elements of their own never do. */
static bool is_about_same_bytes(const struct nt_contended_line *sums)
{
    const double own = sums->own_pairs > 0 ? sums->own_meetings / sums->own_pairs : 0;
    return sums->crossing_meetings / sums->crossing_pairs > SAME_BYTES * own;
}

/** As in "thread 0 writes byte 0 of `a`, thread 1 writes byte 8 of `a`". */
static char *describe_line(const struct nt_study *study, const struct nt_contended_line *line)
{
    struct nt_histogram threads = {0};
    for (const struct nt_line_cell *cell = line->first; cell < line->end; cell++)
        nt_histogram_add(&threads, cell->thread, 1);
    char *text = NULL;
    for (size_t i = 0; i < NT_MIN(threads.bins.count, MOST_EXAMPLES); i++) {
        const struct nt_line_cell *chief = NULL;
        for (const struct nt_line_cell *cell = line->first; cell < line->end; cell++)
            if (cell->thread == threads.bins.items[i].key &&
                (!chief || (cell->writes != chief->writes ? cell->writes : cell->cost > chief->cost)))
                chief = cell;
        if (chief)
            nt_text_append(&text, "%sthread %" PRIu32 " %s byte %" PRIu64 " (`%s`)", i ? ", " : "",
                           study->catalog->threads.items[chief->thread].index,
                           chief->writes ? "writes" : "reads", chief->address % NT_CACHE_LINE,
                           nt_label(study->labels, chief->object)->name);
    }
    nt_histogram_free(&threads);
    return text;
}

void nt_case_stake_lines(struct nt_case *found, const struct nt_study *study,
                         const struct nt_histogram *lines)
{
    const struct nt_process_study *process = &study->processes[study->process];
    for (uint32_t thread = process->first_thread; thread < process->end_thread; thread++) {
        NT_VEC_EACH (line, &lines->bins) {
            const uint64_t key = nt_line_cost_key(thread, (uint32_t)line->key);
            const uint64_t *cost = nt_map_find(&study->line_costs, key);
            uint64_t *counted = cost ? nt_map_insert(&found->staked_lines, key) : NULL;
            if (counted && (*counted)++ == 0)
                nt_histogram_add(&found->stake, thread, *cost);
        }
    }
}

/** The line of code that writes most, which is the cause however many objects it writes. */
static uint32_t chief_writer(const struct quarrel *quarrel)
{
    struct nt_histogram writers = {0};
    NT_VEC_EACH (line, &quarrel->lines)
        for (const struct nt_line_cell *cell = line->first; cell < line->end; cell++)
            nt_histogram_add(&writers, cell->line, cell->writes ? cell->cost : 0);
    const uint32_t chief = (uint32_t)nt_histogram_largest(&writers)->key;
    nt_histogram_free(&writers);
    return chief;
}

/** Contention makes a line far slower than others. Lines that take only their even part of the time that the
 * same code spends on the object, as where two threads' parts meet, are harmless. */
static bool stands_out(const struct nt_study *study, const struct quarrel *quarrel)
{
    struct nt_histogram contended = {0};
    NT_VEC_EACH (line, &quarrel->lines)
        for (const struct nt_line_cell *cell = line->first; cell < line->end; cell++)
            nt_histogram_add(&contended, cell->line, cell->cost);
    uint64_t all = 0;
    NT_VEC_EACH (line, &contended.bins)
        all += nt_histogram_amount(&nt_study_object(study, quarrel->object)->lines, line->key);
    const bool stands = (double)contended.total >= LEAST_CONTENDED * (double)all;
    nt_histogram_free(&contended);
    return stands;
}

static void add_quarrel(struct nt_study *study, const struct nt_rule *rule, const struct quarrel *quarrel)
{
    const struct nt_spot writer = nt_label(study->labels, chief_writer(quarrel))->spot;
    struct nt_case *found = nt_case_of(study, rule, 0, nt_spot_place(study->catalog, writer)->function);
    struct nt_histogram lines = {0};
    NT_VEC_EACH (line, &quarrel->lines) {
        for (const struct nt_line_cell *cell = line->first; cell < line->end; cell++) {
            nt_case_add_object(found, study, nt_study_object(study, cell->object), cell->cost);
            nt_histogram_add(&lines, cell->line, cell->cost);
            nt_histogram_add(&found->faulty, cell->line, cell->writes ? cell->cost : 0);
            if (cell->writes)
                nt_histogram_add(&found->culprits, study->catalog->threads.items[cell->thread].index,
                                 cell->cost);
            found->samples += cell->samples;
            found->amount += cell->modified;
        }
    }
    nt_case_stake_lines(found, study, &lines);
    nt_histogram_free(&lines);
    if (quarrel->highest_cost > found->whole) {
        found->whole = quarrel->highest_cost;
        nt_free(found->detail);
        found->detail = describe_line(study, &quarrel->lines.items[quarrel->costliest]);
    }
}

void nt_contention_examine(struct nt_study *study, const struct nt_rule *rule, bool same_bytes)
{
    struct quarrels quarrels = {0};
    for (struct nt_contended_line line = {0}; nt_line_log_next(&study->line_log, &line);)
        add_line(&quarrels, &line);
    NT_VEC_EACH (quarrel, &quarrels.all) {
        if (is_about_same_bytes(&quarrel->sums) == same_bytes && stands_out(study, quarrel) &&
            !nt_threads_take_turns(&study->moment_log, quarrel->object))
            add_quarrel(study, rule, quarrel);
        NT_VEC_FREE(&quarrel->lines);
    }
    NT_VEC_FREE(&quarrels.all);
    nt_map_free(&quarrels.positions);
}

void nt_describe_contention(const struct nt_study *study, const struct nt_case *found,
                            struct nt_advice_finding *finding)
{
    finding->evidence =
        nt_text_format("Accesses to these cache lines take %s of the working %s.",
                       nt_figure_percent(nt_fraction(found->cost, found->work)).text, nt_cost_noun(study));
    if (found->culprits.total > 0)
        nt_text_append(&finding->evidence, " They are written by %s.",
                       nt_phrase_numbered("thread", &found->culprits).text);
    if (found->detail)
        nt_text_append(&finding->evidence, " In the costliest, %s.", found->detail);
    if (found->amount > 0)
        nt_text_append(&finding->evidence, " The hardware found the line modified by another core in %s.",
                       nt_figure_things(found->amount, "sample").text);
    finding->model = nt_text_copy("The lines of code that make these accesses take no time at all.");
}
