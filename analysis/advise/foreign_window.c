/* foreign-window: a rank works on a part of an MPI shared window that a rank on another node placed. */
#include "advise/misplacement.h"
#include "advise/rule.h"
#include "advise/wording.h"

/** Every rank faults on the pages that it uses, but only the earliest places them. So each window is a case,
 * which remembers the earliest touch of all ranks: its time in `amount`, and its line and rank. */
static void note_touch(struct nt_case *found, const struct nt_study *study,
                       const struct nt_object_study *object)
{
    const struct nt_page_log *log = &object->page_log;
    if (log->touches == 0 || (found->amount && found->amount <= log->touch_time))
        return;
    found->amount = log->touch_time;
    nt_histogram_free(&found->faulty);
    nt_histogram_free(&found->culprits);
    nt_histogram_add(&found->faulty, nt_label_user_line(study->labels, object->pages.touch_frame), 1);
    nt_histogram_add(&found->culprits, study->catalog->processes.items[study->process].rank, 1);
}

static void examine(struct nt_study *study)
{
    NT_VEC_EACH (object, &study->objects) {
        if (nt_object_row(study, object)->allocator != NT_ALLOCATOR_MPI_SHARED_WINDOW)
            continue;
        struct nt_case *found = nt_case_of(study, &nt_rule_foreign_window, 0, object->label);
        note_touch(found, study, object);
        if (nt_misplacement_of(study, object) == NT_MISPLACEMENT_WINDOW)
            nt_case_add_remote(found, study, object);
        /* This rank's own faults did not place the pages. */
        NT_VEC_EACH (entry, &found->objects)
            entry->touch_line = found->faulty.total ? (uint32_t)found->faulty.bins.items[0].key : 0;
    }
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    finding->problem =
        nt_text_format("The part of the MPI shared window %s that is used by %s %s on another node.",
                       nt_phrase_objects(finding).text, nt_phrase_ranks(study, found).text,
                       study->predicted ? "would lie" : "lies");
    if (found->culprits.total > 0)
        nt_text_append(&finding->problem, " The window was first touched by %s%s.",
                       nt_phrase_numbered("rank", &found->culprits).text, nt_phrase_at(finding->where).text);
    finding->fix =
        nt_text_copy("Let each rank be the first to write the part that it uses, before a barrier, and set "
                     "the info key alloc_shared_noncontig so that the parts start at pages. If all ranks "
                     "read all of it, make one window for each NUMA node, with MPI_Comm_split_type.");
    nt_describe_remote_cost(study, found, finding);
}

const struct nt_rule nt_rule_foreign_window = {
    .kind = "foreign-window",
    .scope = NT_SCOPE_PLACEMENT,
    .examine = examine,
    .matters = nt_case_matters_beyond_caches,
    .describe = describe,
};
