/* touch-mismatch: initialised in parallel, but divided otherwise than in the loops that matter. */
#include "advise/misplacement.h"
#include "advise/rule.h"
#include "advise/wording.h"

enum variant {
    DIVISION,
    HUGE_PAGES,
    UNSEEN
};

static void examine(struct nt_study *study)
{
    NT_VEC_EACH (object, &study->objects) {
        if (nt_misplacement_of(study, object) != NT_MISPLACEMENT_MISMATCH)
            continue;
        const enum variant variant = !object->pages.touch_frame              ? UNSEEN
                                     : nt_huge_pages_defeat_division(object) ? HUGE_PAGES
                                                                             : DIVISION;
        struct nt_case *found = nt_case_of(study, &nt_rule_touch_mismatch, variant,
                                           variant == DIVISION ? nt_touching_function(study, object) : 0);
        nt_case_add_remote(found, study, object);
        nt_case_blame_touch(found, study, object);
        found->amount = NT_MAX(found->amount, object->page_log.huge_page_size);
    }
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    const struct nt_phrase objects = nt_phrase_objects(finding), touch = nt_phrase_at(finding->where);
    const struct nt_phrase use = nt_phrase_at(nt_chief_place(study, &found->uses));
    finding->remedy = NT_REMEDY_BLOCKS;
    if (found->variant == HUGE_PAGES) {
        finding->problem =
            nt_text_format("The threads first touched %s in parallel%s, but its huge pages of %s are too "
                           "large to divide it: the first thread to touch one takes it all.",
                           objects.text, touch.text, nt_figure_bytes(found->amount).text);
        finding->fix =
            nt_text_format("Call madvise(MADV_NOHUGEPAGE) on the data before its first write, or start each "
                           "thread's part at a huge page. Check too that it is divided as in the loop%s.",
                           use.text);
    } else {
        finding->problem =
            found->variant == UNSEEN
                ? nt_text_format(
                      "Each thread uses its own part of %s%s, but the pages are divided otherwise among the "
                      "nodes. Their first touch was not seen.",
                      objects.text, use.text)
                : nt_text_format(
                      "The threads first touched %s in parallel%s, but divided it otherwise than the loop "
                      "that uses it most,%s.",
                      objects.text, nt_phrase_at_fault(found, finding).text, use.text);
        finding->fix =
            nt_text_format("Initialise the data%s with the division of the loop%s: the same parallel index, "
                           "bounds, direction, number of threads and schedule(static).",
                           touch.text, use.text);
        if (found->amount)
            nt_text_append(&finding->fix,
                           " Parts of less than a huge page, %s, also need madvise(MADV_NOHUGEPAGE).",
                           nt_figure_bytes(found->amount).text);
    }
    nt_describe_remote_cost(study, found, finding);
}

const struct nt_rule nt_rule_touch_mismatch = {
    .kind = "touch-mismatch",
    .scope = NT_SCOPE_PLACEMENT,
    .examine = examine,
    .matters = nt_case_matters_beyond_caches,
    .describe = describe,
};
