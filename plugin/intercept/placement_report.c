/* Entries with the same outcome share one note, so a long plan does not flood the report. */
#include "base/text.h"
#include "intercept/placement_entries.h"
#include "runtime/part.h"

#include <string.h>

enum {
    LONGEST_LIST = 500
};

/** What happened to an entry, to release with nt_free(); NULL if it is not of this kind. */
typedef char *outcome_text(const struct nt_plan_entry *entry, const struct nt_entry_state *state,
                           const struct nt_entries *entries, const struct nt_part *part);

static char *success(const struct nt_plan_entry *entry, const struct nt_entry_state *state,
                     const struct nt_entries *entries, const struct nt_part *part)
{
    (void)entries, (void)part;
    if (!state->placed)
        return NULL;
    char *text = nt_text_copy("applied `");
    nt_plan_append_policy(&text, &entry->policy);
    nt_text_append(&text, "` on node%s ", nt_node_set_count(&state->layout.nodes) > 1 ? "s" : "");
    nt_node_set_append(&text, &state->layout.nodes);
    return text;
}

static char *failure(const struct nt_plan_entry *entry, const struct nt_entry_state *state,
                     const struct nt_entries *entries, const struct nt_part *part)
{
    char *text = NULL;
    switch (state->problem) {
    case NT_PLACEMENT_FINE:
        if (!state->placed)
            text = nt_text_format(
                "no data of a whole page or more matched in %s%s%s",
                part->ranks > 1 ? "some or all ranks of " : "", nt_path_base(part->setup->program),
                entry->target.variable ? " (a variable needs its source file, no newer than the program)"
                                       : "");
        else if (state->unbound)
            text = nt_text_copy("threads are free to leave their data, so set OMP_PLACES=cores and "
                                "OMP_PROC_BIND=spread");
        break;
    case NT_PLACEMENT_NODE_FORBIDDEN:
        text = nt_text_copy("not applied, since the nodes that this process may use are ");
        nt_node_set_append(&text, &entries->allowed);
        break;
    case NT_PLACEMENT_NO_SUCH_MEMORY:
        text = nt_text_format("not applied, since this process may use no %s memory",
                              entry->policy.memory ? entry->policy.memory : "known");
        break;
    case NT_PLACEMENT_TOO_MANY_BLOCKS:
        text = nt_text_copy("some blocks were not placed, since each takes mappings; raise vm.max_map_count");
        break;
    case NT_PLACEMENT_REFUSED:
        text = nt_text_format("the kernel refused mbind (%s)", strerror(state->refusal));
        break;
    case NT_PLACEMENT_UNANSWERED:
        text = nt_text_copy("not applied, since the nodes of the threads could not be found");
        break;
    }
    return text;
}

/** The note for the entries whose outcome has the id @p outcome. */
static char *list_entries(const struct nt_plan *plan, const uint32_t *outcomes, uint32_t outcome,
                          const char *text)
{
    char *list = NULL;
    size_t left_out = 0;
    for (size_t i = 0; i < plan->entries.count; i++) {
        if (outcomes[i] != outcome)
            continue;
        if (list && strlen(list) > LONGEST_LIST) {
            left_out++;
            continue;
        }
        nt_text_append(&list, "%s", list ? ", " : "");
        nt_plan_append_target(&list, &plan->entries.items[i].target);
        nt_text_append(&list, " (line %u)", plan->entries.items[i].line);
    }
    if (left_out)
        nt_text_append(&list, " and %zu more", left_out);
    char *note = list ? nt_text_format("placement: %s: %s", text, list) : NULL;
    nt_free(list);
    return note;
}

static void report_outcomes(const struct nt_entries *entries, struct nt_part *part, outcome_text *describe)
{
    const struct nt_plan *plan = &entries->plan;
    struct nt_interner texts = {0};
    uint32_t *outcomes = nt_alloc(plan->entries.count, sizeof *outcomes);
    for (size_t i = 0; outcomes && i < plan->entries.count; i++) {
        char *text = describe(&plan->entries.items[i], &entries->states[i], entries, part);
        outcomes[i] = nt_interner_add_text(&texts, text);
        nt_free(text);
    }
    for (uint32_t outcome = 1; outcomes && outcome <= texts.keys.count; outcome++) {
        char *note = list_entries(plan, outcomes, outcome, nt_interner_get(&texts, outcome));
        if (note && describe == failure)
            nt_part_warn(part, note);
        else if (note)
            nt_recorder_note(&part->pipeline->recorder, note);
        nt_free(note);
    }
    nt_free(outcomes);
    nt_interner_free(&texts);
}

void nt_entries_report(const struct nt_entries *entries, struct nt_part *part)
{
    report_outcomes(entries, part, failure);
    report_outcomes(entries, part, success);
}
