/** The rows of one grouping. */
#ifndef NT_QUERY_TABLE_H
#define NT_QUERY_TABLE_H

#include "query/labels.h"
#include "query/measure.h"
#include "query/view.h"

/** What the catalog counts by thread and region, whether or not samples fell there. */
struct nt_activity {
    uint64_t visits;
    uint64_t duration; /**< Summed over threads, with inner regions. */
    uint64_t faults;
    uint64_t system_time;
};

struct nt_row {
    uint64_t keys[NT_MOST_CROSSED_VIEWS]; /**< In the order of the grouping. */
    struct nt_measure measure;
    struct nt_activity activity;
    /* With the offset view, by the thread's index: */
    struct nt_histogram users;    /**< Weight. */
    struct nt_histogram touchers; /**< Bytes first touched. */
};

struct nt_table {
    struct nt_grouping grouping;
    NT_VEC(struct nt_row) rows;
    uint64_t weight; /**< Of all rows. */
    bool needs_address;
    bool has_parts;          /**< The offset view is among its views. */
    bool has_usage;          /**< Faults and system time apply. */
    bool has_visits;         /**< Visits and duration apply. */
    struct nt_map positions; /**< Of the rows, by a hash of their keys. */
};

void nt_table_init(struct nt_table *table, const struct nt_grouping *grouping);

/** The row of @p keys. It is added if new, and valid until the next call. */
struct nt_row *nt_table_row(struct nt_table *table, const uint64_t keys[NT_MOST_CROSSED_VIEWS]);
/** As nt_table_row(), but NULL if new. */
struct nt_row *nt_table_find(const struct nt_table *table, const uint64_t keys[NT_MOST_CROSSED_VIEWS]);

/** Sorts the rows by falling weight, and ties by duration and then name or number. No row can be looked up
 * afterwards. */
void nt_table_finish(struct nt_table *table, const struct nt_labels *labels);
void nt_table_free(struct nt_table *table);

static inline double nt_row_share(const struct nt_table *table, const struct nt_row *row)
{
    return nt_fraction(row->measure.weight, table->weight);
}

/** The name of a key of @p view, to release with nt_free(). @p parts is that of the query. */
char *nt_key_name(const struct nt_labels *labels, enum nt_view view, uint64_t key, uint32_t parts);

#endif
