/* shared-read-mostly: threads on every node read all of it, so only copies make it local. */
#include "advise/misplacement.h"
#include "advise/rule.h"
#include "advise/wording.h"

static void examine(struct nt_study *study)
{
    NT_VEC_EACH (object, &study->objects) {
        if (nt_misplacement_of(study, object) != NT_MISPLACEMENT_READ_BY_ALL)
            continue;
        struct nt_case *found = nt_case_of(study, &nt_rule_shared_read_mostly, 0, 0);
        nt_case_add_remote(found, study, object);
        nt_histogram_add_all(&found->faulty, &object->lines);
    }
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    finding->remedy = NT_REMEDY_INTERLEAVE;
    finding->problem = nt_text_format("Threads on several nodes read all over %s%s, and hardly write it. No "
                                      "division of its pages makes that local.",
                                      nt_phrase_objects(finding).text, nt_phrase_at(finding->where).text);
    finding->fix =
        nt_text_format("Replicate it: let a thread of each node make a copy, of about %s, for the threads of "
                       "that node; or run one MPI rank on each node. Where that is too much memory, or the "
                       "data changes often, interleave it, which only spreads the load.",
                       nt_figure_bytes(nt_histogram_largest(&found->footprints)->amount).text);
    nt_describe_remote_cost(study, found, finding);
}

const struct nt_rule nt_rule_shared_read_mostly = {
    .kind = "shared-read-mostly",
    .scope = NT_SCOPE_PLACEMENT,
    .examine = examine,
    .matters = nt_case_matters_beyond_caches,
    .describe = describe,
};
