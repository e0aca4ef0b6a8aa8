/* unpinned-threads: the scheduler may move threads away from the pages that they placed. */
#include "advise/bindings.h"
#include "advise/misplacement.h"
#include "advise/rule.h"
#include "advise/tiers.h"
#include "advise/wording.h"

static void examine(struct nt_study *study)
{
    const struct nt_process_study *process = &study->processes[study->process];
    const bool alone = nt_thread_count(process) == 1 && study->catalog->processes.count == 1;
    if (alone || nt_ordinary_node_count(study->machine) < 2 ||
        !nt_process_is_memory_bound(study, study->process) || !nt_process_is_unpinned(study, study->process))
        return;
    struct nt_case *found = nt_case_of(study, &nt_rule_unpinned_threads, 0, 0);
    nt_case_add_process(found, study, study->process, 0);
    found->slowdown = nt_remote_slowdown(study->machine);
    for (uint32_t row = process->first_thread; row < process->end_thread; row++) {
        const struct nt_thread_study *thread = &study->threads[row];
        found->samples += thread->samples;
        found->amount += thread->nodes.total - nt_histogram_amount(&thread->nodes, thread->home);
    }
    NT_VEC_EACH (object, &study->objects) {
        const enum nt_misplacement cause = nt_misplacement_of(study, object);
        const bool unexplained = cause == NT_MISPLACEMENT_NONE && object->pages.pattern == NT_PAGES_DIVIDED &&
                                 object->pages.foreign_share < object->pages.remote_share / 2;
        if (!study->predicted && nt_object_is_uncached(object) &&
            (cause == NT_MISPLACEMENT_THREADS_MOVED || unexplained))
            nt_histogram_add_all(&found->stake, &object->pages.remote);
    }
}

/** It is a risk in every run, even if this one was lucky. */
static bool matters(const struct nt_study *study, const struct nt_case *found)
{
    (void)study;
    return found->samples > 0;
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    finding->problem =
        nt_text_format("The threads%s%s are not pinned, so %sthe scheduler may move them away from the pages "
                       "that they placed.",
                       study->catalog->run.world_size ? " of " : "",
                       study->catalog->run.world_size ? nt_phrase_ranks(study, found).text : "",
                       study->predicted ? "on several nodes " : "");
    finding->fix = nt_launch_advice(study, (uint32_t)found->footprints.bins.items[0].key);
    if (study->predicted) {
        finding->evidence = nt_text_copy("In the recorded run they were free to change their core.");
        finding->model =
            nt_text_copy("The threads stay in place, as the prediction assumes. Each that moves loses more.");
        return;
    }
    finding->evidence = nt_text_format("%s of their samples were taken away from their usual node, and %s of "
                                       "their working %s is remote with no other cause.",
                                       nt_figure_percent(nt_fraction(found->amount, found->samples)).text,
                                       nt_figure_percent(nt_fraction(found->stake.total, found->work)).text,
                                       nt_cost_noun(study));
    finding->model = nt_text_format(
        "Those accesses take %.2g times as long as local ones. Another run may lose more.", found->slowdown);
}

const struct nt_rule nt_rule_unpinned_threads = {
    .kind = "unpinned-threads",
    .scope = NT_SCOPE_PLACEMENT,
    .examine = examine,
    .matters = matters,
    .describe = describe,
};
