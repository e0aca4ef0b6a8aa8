/* false-sharing: threads use different bytes of one cache line, and at least one writes. */
#include "advise/contention.h"
#include "advise/wording.h"

enum variant {
    NEIGHBOURS,
    ALTERNATE_ELEMENTS
};

static bool is_explained(const struct nt_study *study, uint32_t object)
{
    NT_VEC_EACH (found, &study->cases)
        if (found->rule == &nt_rule_false_sharing && found->variant == NEIGHBOURS &&
            nt_map_find(&found->object_positions, object) && nt_case_matters(study, found))
            return true;
    return false;
}

static void examine_strides(struct nt_study *study)
{
    NT_VEC_EACH (stride, &study->stride_log.strides) {
        if (!stride->interleaved || is_explained(study, stride->object))
            continue;
        const struct nt_spot spot = nt_label(study->labels, stride->line)->spot;
        struct nt_case *found = nt_case_of(study, &nt_rule_false_sharing, ALTERNATE_ELEMENTS,
                                           nt_spot_place(study->catalog, spot)->function);
        const struct nt_object_study *object = nt_study_object(study, stride->object);
        nt_case_add_object(found, study, object, stride->cost);
        nt_histogram_add(&found->faulty, stride->line, stride->cost);
        nt_histogram_add(&found->culprits, study->catalog->threads.items[stride->thread].index, stride->cost);
        nt_case_stake_lines(found, study, &object->lines);
        found->samples += stride->samples;
    }
}

static void examine(struct nt_study *study)
{
    nt_contention_examine(study, &nt_rule_false_sharing, false);
    examine_strides(study);
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    finding->problem = nt_text_format("Threads use %s of %s that lie in the same cache lines. Each write%s "
                                      "takes the line away from the other cores.",
                                      found->variant == NEIGHBOURS ? "separate parts" : "alternate elements",
                                      nt_phrase_objects(finding).text, nt_phrase_at(finding->where).text);
    finding->fix = nt_text_copy(
        found->variant == NEIGHBOURS
            ? "Work on a local variable or a private copy and store it once at the end, as reduction() does; "
              "or pad and align each thread's part to 128 bytes. In a loop over an array, give each thread a "
              "contiguous part."
            : "Give each thread a contiguous part: use schedule(static) without a small chunk, or swap the "
              "array's indices so that the thread's is the one that changes slowest in memory.");
    nt_describe_contention(study, found, finding);
}

const struct nt_rule nt_rule_false_sharing = {
    .kind = "false-sharing",
    .scope = NT_SCOPE_PROGRAM,
    .examine = examine,
    .matters = nt_case_matters,
    .describe = describe,
};
