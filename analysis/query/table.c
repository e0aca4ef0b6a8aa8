#include "query/table.h"

#include "base/hash.h"
#include "base/text.h"
#include "query/dataset.h"
#include "query/terms.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void nt_table_init(struct nt_table *table, const struct nt_grouping *grouping)
{
    *table = (struct nt_table){.grouping = *grouping,
                               .needs_address = nt_grouping_needs_address(grouping),
                               .has_parts = nt_grouping_has(grouping, NT_VIEW_OFFSET)};
}

/** Finds the row, and leaves in @p slot the key of `positions` that holds it or is free for it. */
static struct nt_row *look_up(const struct nt_table *table, const uint64_t *keys, uint64_t *slot)
{
    *slot = keys[0];
    for (size_t i = 1; i < table->grouping.count; i++)
        *slot = nt_hash_add(*slot, keys[i]);
    for (const uint64_t *position; (position = nt_map_find(&table->positions, *slot)); ++*slot) {
        struct nt_row *row = &table->rows.items[*position];
        size_t same = 0;
        while (same < table->grouping.count && row->keys[same] == keys[same])
            same++;
        if (same == table->grouping.count)
            return row;
    }
    return NULL;
}

struct nt_row *nt_table_row(struct nt_table *table, const uint64_t keys[NT_MOST_CROSSED_VIEWS])
{
    uint64_t slot;
    struct nt_row *row = look_up(table, keys, &slot);
    if (!row) {
        *nt_map_insert(&table->positions, slot) = table->rows.count;
        row = NT_VEC_PUSH(&table->rows);
        memcpy(row->keys, keys, table->grouping.count * sizeof *keys);
    }
    return row;
}

struct nt_row *nt_table_find(const struct nt_table *table, const uint64_t keys[NT_MOST_CROSSED_VIEWS])
{
    uint64_t slot;
    return look_up(table, keys, &slot);
}

struct order {
    const struct nt_grouping *grouping;
    const struct nt_labels *labels;
};

static int compare_labels(const struct nt_label *a, const struct nt_label *b)
{
    int order = strverscmp(a->name, b->name);
    if (!order)
        order = strverscmp(a->place ? a->place : "", b->place ? b->place : "");
    return order ? order : NT_COMPARE(a->row, b->row);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct nt_row *a = left, *b = right;
    const struct order *by = context;
    int order = NT_COMPARE(b->measure.weight, a->measure.weight);
    if (!order)
        order = NT_COMPARE(b->activity.duration, a->activity.duration);
    for (size_t i = 0; !order && i < by->grouping->count; i++)
        order = nt_view_has_labels(by->grouping->views[i])
                    ? compare_labels(nt_label(by->labels, a->keys[i]), nt_label(by->labels, b->keys[i]))
                    : NT_COMPARE(a->keys[i], b->keys[i]);
    return order;
}

void nt_table_finish(struct nt_table *table, const struct nt_labels *labels)
{
    nt_map_free(&table->positions);
    NT_VEC_EACH (row, &table->rows)
        table->weight += row->measure.weight;
    struct order order = {&table->grouping, labels};
    if (table->rows.count > 0)
        qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, compare_rows, &order);
}

void nt_table_free(struct nt_table *table)
{
    NT_VEC_EACH (row, &table->rows) {
        nt_measure_free(&row->measure);
        nt_histogram_free(&row->users);
        nt_histogram_free(&row->touchers);
    }
    NT_VEC_FREE(&table->rows);
    nt_map_free(&table->positions);
}

static char *cpu_name(const struct nt_catalog *catalog, uint64_t key)
{
    const char *host = catalog->hosts.count > 1
                           ? nt_catalog_text(catalog, catalog->hosts.items[nt_cpu_key_host(key)].name)
                           : "";
    if (nt_cpu_key_cpu(key) == NT_NO_CPU)
        return nt_text_format("%s%sunknown", host, *host ? " " : "");
    return nt_text_format("%s%scpu %" PRIu32, host, *host ? " " : "", nt_cpu_key_cpu(key));
}

char *nt_key_name(const struct nt_labels *labels, enum nt_view view, uint64_t key, uint32_t parts)
{
    const struct nt_catalog *catalog = labels->catalog;
    switch (view) {
    case NT_VIEW_THREAD:
        return nt_text_format("rank %" PRIu32 " thread %" PRIu32, nt_thread_process(catalog, key)->rank,
                              catalog->threads.items[key].index);
    case NT_VIEW_RANK:
        return nt_text_format("rank %" PRIu32, catalog->processes.items[key].rank);
    case NT_VIEW_CPU:
        return cpu_name(catalog, key);
    case NT_VIEW_NODE:
    case NT_VIEW_CPU_NODE:
        return key == NT_NO_NODE ? nt_text_copy("unknown") : nt_text_format("node %" PRIu64, key);
    case NT_VIEW_LEVEL:
        return nt_text_copy(nt_level_name(key));
    case NT_VIEW_OFFSET:
        return key == NT_NO_PART ? nt_text_copy("unknown")
                                 : nt_text_format("%.4g-%.4g%%", 100 * nt_fraction(key, parts),
                                                  100 * nt_fraction(key + 1, parts));
    default:
        return nt_text_copy(nt_label(labels, key)->name);
    }
}
