#include "advise/verdict.h"

#include "advise/rule.h"
#include "advise/wording.h"

#include <string.h>

enum {
    LEAST_SAMPLES = 40
};
/** Below this part of the accesses, remote ones are not worth a word. */
#define LITTLE_REMOTE 0.2
/** From this part of the accesses on, those without a node may hide a fault. */
#define MANY_UNPLACED 0.25

bool nt_study_is_conclusive(const struct nt_study *study)
{
    return study->total.samples >= LEAST_SAMPLES && study->result->overview.sampled->unit != NT_UNIT_EVENTS;
}

static double unplaced_part(const struct nt_study *study)
{
    if (study->predicted)
        return nt_fraction(study->unplaced.total, study->total.memory);
    return study->result->overview.node_known == 0 && study->total.remote == 0;
}

bool nt_placement_is_in_doubt(const struct nt_study *study)
{
    return nt_fraction(study->total.memory, study->total.work) >= NT_MEMORY_BOUND &&
           unplaced_part(study) >= MANY_UNPLACED;
}

char *nt_verdict_of(const struct nt_study *study)
{
    const struct nt_thread_study *total = &study->total;
    const struct nt_overview *overview = &study->result->overview;
    const double memory = nt_fraction(total->memory, total->work),
                 remote = nt_fraction(total->remote, total->memory);
    if (strcmp(nt_overview_sampler(overview, study->catalog), "none") == 0)
        return nt_text_copy("There are too few samples to judge, since no sampler ran; `numatrace doctor` "
                            "tells which work here.");
    if (total->samples < LEAST_SAMPLES)
        return nt_text_format("There are too few samples to judge: %s, and it takes %d. %s",
                              nt_figure_count(total->samples).text, LEAST_SAMPLES,
                              overview->sampled->rate ? "Run a longer case, or raise --rate."
                                                      : "Record a longer run.");
    if (!nt_study_is_conclusive(study))
        return nt_text_copy("The samples count an event that tells neither time nor memory accesses; record "
                            "with `perf mem record`.");
    if (total->work < total->mpi + total->openmp && nt_fraction(total->memory, total->time) < NT_MEMORY_BOUND)
        return nt_text_format("The program mostly waits, which is no memory problem: only %s of its %s is "
                              "spent on data beyond the caches.",
                              nt_figure_percent(nt_fraction(total->memory, total->time)).text,
                              nt_cost_noun(study));
    if (memory < NT_MEMORY_BOUND)
        return nt_text_format("The program is not bound by memory: only %s of its working %s is seen at "
                              "accesses to data beyond the caches.",
                              nt_figure_percent(memory).text, nt_cost_noun(study));
    if (nt_placement_is_in_doubt(study))
        return nt_text_format(
            "No threads contend for cache lines, but the placement cannot be judged: for %s "
            "of the accesses, nothing tells the node of the page.",
            nt_figure_percent(unplaced_part(study)).text);
    return nt_text_format(
        "Accesses to data beyond the caches take %s of the working %s, and %s of that %s remote.",
        nt_figure_percent(memory).text, nt_cost_noun(study), nt_figure_percent(remote).text,
        study->predicted ? "would be" : "is");
}

void nt_note_unexplained_remote(const struct nt_study *study, struct nt_advice *advice)
{
    const struct nt_thread_study *total = &study->total;
    const double remote = nt_fraction(total->remote, total->memory);
    if (!nt_study_is_conclusive(study) || remote < LITTLE_REMOTE ||
        nt_fraction(total->memory, total->work) < NT_MEMORY_BOUND)
        return;
    uint64_t explained = 0;
    NT_VEC_EACH (found, &study->cases)
        if (found->rule->scope != NT_SCOPE_PROGRAM && found->rule->matters(study, found))
            explained += found->stake.total;
    if (explained * 2 > total->remote)
        return;
    uint64_t of_passing_threads = 0;
    for (uint32_t thread = 0; thread < study->catalog->threads.count; thread++)
        of_passing_threads += nt_row_changes_hands(study, thread) ? study->threads[thread].remote : 0;
    *NT_VEC_PUSH(&advice->limits) = nt_text_format(
        "%s of the accesses %s remote with no one cause: %s", nt_figure_percent(remote).text,
        study->predicted ? "would be" : "are",
        of_passing_threads * 2 > total->remote
            ? "the program starts its threads anew, so their parts of the data cannot be followed. Threads "
              "that last, each pinned to a core, can keep their parts local."
            : "the data is used by all threads and spread already, or a memory policy placed it. If a loop "
              "with schedule(dynamic) sweeps it, schedule(static) can make it local.");
}

static void add_limit_of_prediction(const struct nt_study *study, struct nt_advice *advice)
{
    const struct nt_label *chief = nt_label(study->labels, nt_histogram_largest(&study->unplaced)->key);
    char *text =
        nt_text_format("For %s of the accesses, most to `%s`, the node cannot be predicted, as their "
                       "page or its first touch was not seen.",
                       nt_figure_percent(unplaced_part(study)).text, chief->name);
    if (!study->result->overview.preloaded)
        nt_text_append(&text, " An OpenMP tool misses all before the first OpenMP construct, and what is "
                              "filled there is placed by one thread.");
    else if (nt_process_estimates_touches(study->catalog, study->process))
        nt_text_append(&text, " %s", NT_MISSED_TOUCHES);
    *NT_VEC_PUSH(&advice->limits) = text;
}

void nt_add_limits(const struct nt_study *study, struct nt_advice *advice)
{
    const struct nt_overview *overview = &study->result->overview;
    if (!nt_study_is_conclusive(study))
        return;
    if (study->predicted) {
        if (nt_placement_is_in_doubt(study))
            add_limit_of_prediction(study, advice);
        return;
    }
    if (!overview->preloaded)
        *NT_VEC_PUSH(&advice->limits) =
            nt_text_copy("Allocations were not seen, so heap data is named by its mapping, and has no site. "
                         "`numatrace run` sees them.");
    if (overview->touches == 0)
        *NT_VEC_PUSH(&advice->limits) = nt_text_copy("No first touch was seen, so neither allocation churn "
                                                     "nor the lines that placed the pages can be found.");
    if (!nt_overview_is_timed(overview))
        *NT_VEC_PUSH(&advice->limits) =
            nt_text_copy("Samples count accesses, weighted by latency where it is known. The bounds take the "
                         "whole run to be spent on them.");
    if (!nt_overview_is_complete(overview, study->catalog))
        *NT_VEC_PUSH(&advice->limits) =
            nt_text_copy("The trace is incomplete; `numatrace report` tells what it lacks.");
}
