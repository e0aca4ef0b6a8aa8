/* true-sharing: threads use the same bytes, and at least one writes. */
#include "advise/contention.h"
#include "advise/wording.h"

static void examine(struct nt_study *study)
{
    nt_contention_examine(study, &nt_rule_true_sharing, true);
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    finding->problem = nt_text_format("Several threads use the same bytes of %s. Each write%s takes the "
                                      "cache line away from the other cores.",
                                      nt_phrase_objects(finding).text, nt_phrase_at(finding->where).text);
    finding->fix =
        nt_text_copy("Padding does not help. Let each thread update a private copy and combine the copies "
                     "at the end, as reduction() does; or update the shared data less often, in batches.");
    nt_describe_contention(study, found, finding);
}

const struct nt_rule nt_rule_true_sharing = {
    .kind = "true-sharing",
    .scope = NT_SCOPE_PROGRAM,
    .examine = examine,
    .matters = nt_case_matters,
    .describe = describe,
};
