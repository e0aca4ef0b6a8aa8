#include "query/scan.h"

/** Whether a row follows from a thread and a region alone. */
static bool is_coarse(const struct nt_grouping *grouping)
{
    for (size_t i = 0; i < grouping->count; i++)
        if (grouping->views[i] != NT_VIEW_THREAD && grouping->views[i] != NT_VIEW_RANK &&
            grouping->views[i] != NT_VIEW_REGION)
            return false;
    return true;
}

static struct nt_row *row_of(const struct nt_catalog *catalog, struct nt_table *table, uint32_t thread,
                             uint32_t region_label, bool add)
{
    uint64_t keys[NT_MOST_CROSSED_VIEWS] = {0};
    for (size_t i = 0; i < table->grouping.count; i++) {
        const enum nt_view view = table->grouping.views[i];
        keys[i] = view == NT_VIEW_REGION ? region_label
                  : view == NT_VIEW_RANK ? catalog->threads.items[thread].process
                                         : thread;
    }
    return add ? nt_table_row(table, keys) : nt_table_find(table, keys);
}

static void add_usages(struct nt_labels *labels, const struct nt_selection *selection, struct nt_table *table)
{
    const struct nt_catalog *catalog = labels->catalog;
    NT_VEC_EACH (usage, &catalog->usages) {
        if (!nt_selection_has_thread(selection, catalog, usage->thread) ||
            !nt_passes(selection->contexts, usage->context))
            continue;
        struct nt_row *row =
            row_of(catalog, table, usage->thread, nt_label_context(labels, usage->context), true);
        row->activity.faults += usage->faults;
        row->activity.system_time += usage->system_time;
    }
}

static void add_visits(struct nt_labels *labels, const struct nt_selection *selection, struct nt_table *table)
{
    const struct nt_catalog *catalog = labels->catalog;
    NT_VEC_EACH (visits, &catalog->visits) {
        if (!nt_selection_has_thread(selection, catalog, visits->thread))
            continue;
        const bool due =
            nt_passes(selection->regions, visits->region) && !nt_region_is_folded(labels, visits->region);
        struct nt_row *row =
            row_of(catalog, table, visits->thread, nt_label_region(labels, visits->region), due);
        if (row) {
            row->activity.visits += visits->calls;
            row->activity.duration += visits->duration;
        }
    }
}

void nt_scan_activity(struct nt_result *result, const struct nt_selection *selection, struct nt_table *table)
{
    if (!is_coarse(&table->grouping))
        return;
    const struct nt_catalog *catalog = result->dataset->catalog;
    const bool by_region = nt_grouping_has(&table->grouping, NT_VIEW_REGION);
    for (uint32_t thread = 0; !by_region && thread < catalog->threads.count; thread++)
        if (nt_selection_has_thread(selection, catalog, thread))
            row_of(catalog, table, thread, 0, true);
    table->has_usage = nt_selection_is_coarse(selection) && !result->overview.imported;
    table->has_visits = table->has_usage && by_region;
    if (table->has_usage)
        add_usages(&result->labels, selection, table);
    if (table->has_visits)
        add_visits(&result->labels, selection, table);
}
