/* shared-by-all: threads on every node read and write all of it, and one node serves them all. */
#include "advise/misplacement.h"
#include "advise/rule.h"
#include "advise/wording.h"

static void examine(struct nt_study *study)
{
    NT_VEC_EACH (object, &study->objects) {
        if (nt_misplacement_of(study, object) != NT_MISPLACEMENT_USED_BY_ALL)
            continue;
        struct nt_case *found = nt_case_of(study, &nt_rule_shared_by_all, 0, 0);
        nt_case_add_remote(found, study, object);
        nt_histogram_add_all(&found->faulty, &object->lines);
    }
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    finding->remedy = NT_REMEDY_INTERLEAVE;
    finding->problem = nt_text_format(
        "Threads on several nodes read and write all over %s%s, and one node %s nearly all of that.",
        nt_phrase_objects(finding).text, nt_phrase_at(finding->where).text,
        study->predicted ? "would serve" : "serves");
    finding->fix =
        nt_text_format("Interleave its pages over the nodes: allocate it with numa_alloc_interleaved(), or "
                       "make its first write%s a parallel loop. Do not interleave the whole program, which "
                       "harms data that is divided among threads. If schedule(dynamic) is all that scatters "
                       "the accesses, schedule(static) can make them local.",
                       nt_phrase_at(finding->objects.items[0].first_touch).text);
    nt_describe_remote_cost(study, found, finding);
    nt_free(finding->model);
    finding->model =
        nt_text_format("One node's bandwidth is the limit, and all nodes together have %.2g times as much.",
                       found->slowdown);
}

const struct nt_rule nt_rule_shared_by_all = {
    .kind = "shared-by-all",
    .scope = NT_SCOPE_PLACEMENT,
    .examine = examine,
    .matters = nt_case_matters_beyond_caches,
    .describe = describe,
};
