/** Answers a query in one pass over the samples, with memory for the distinct things alone. */
#ifndef NT_QUERY_QUERY_H
#define NT_QUERY_QUERY_H

#include "query/dataset.h"
#include "query/filter.h"
#include "query/objects.h"
#include "query/overview.h"
#include "query/table.h"
#include "query/terms.h"

struct nt_query {
    const struct nt_grouping *groupings; /**< Each gives a table. */
    size_t grouping_count;
    struct nt_filter filter;
    struct nt_wrapper_rules wrapper_rules;
    uint32_t parts; /**< Into how many the offset view divides a block; at most NT_MOST_PARTS. */
};

struct nt_result {
    const struct nt_dataset *dataset;
    const struct nt_query *query;
    struct nt_labels labels;
    struct nt_interner memory_kinds; /**< Such as "DRAM" and "unknown". */
    struct nt_overview overview;
    struct nt_object_table objects;     /**< Of the chosen ranks; the other filters do not apply. */
    struct nt_histogram chosen_objects; /**< Its keys are the labels that the filter names. */
    /* Of the chosen samples. */
    NT_VEC(struct nt_table) tables;
    struct nt_measure total;
};

/**
 * Borrows @p dataset and @p query. Fails only if a filter names nothing; the message tells what there is.
 * Threads that cannot be read are counted in the overview. NULL on failure.
 */
struct nt_result *nt_query_run(const struct nt_dataset *dataset, const struct nt_query *query,
                               struct nt_error *error);
void nt_result_destroy(struct nt_result *result); /**< Accepts NULL. */

/*
 * For a caller that reads every thread anyway: a query without tables or filters, in steps. Its overview and
 * objects have what the catalog tells from the start, and the rest at the end. Its `total` stays empty.
 */
struct nt_result *nt_result_begin(const struct nt_dataset *dataset, const struct nt_query *query);
/** @p visitor passes each sample on to nt_result_count(). */
void nt_result_read_thread(struct nt_result *result, uint32_t thread, nt_sample_visitor *visitor,
                           void *context);
void nt_result_end(struct nt_result *result);

static inline void nt_result_count(struct nt_result *result, uint32_t thread, const struct nt_sample *sample)
{
    if (sample->touch) {
        result->overview.touches++;
        nt_object_table_add_touch(&result->objects, &result->labels, thread, sample);
    } else {
        nt_overview_add(&result->overview, result->labels.catalog, sample);
    }
}

/** The role of the sample's innermost region, or NT_ROLE_MPI_POLLING. */
uint32_t nt_sample_role(struct nt_labels *labels, const struct nt_sample *sample);

#endif
