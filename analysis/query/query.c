#include "query/query.h"

#include "base/text.h"
#include "query/match.h"
#include "query/scan.h"
#include "query/twins.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_SUGGESTIONS = 8
};

static struct nt_result *create_result(const struct nt_dataset *dataset, const struct nt_query *query)
{
    struct nt_result *result = nt_alloc(1, sizeof *result);
    result->dataset = dataset;
    result->query = query;
    nt_labels_init(&result->labels, dataset->catalog, &query->wrapper_rules);
    nt_overview_init(&result->overview, dataset->catalog);
    /* In order, so that an object has the same number in every query. */
    for (uint32_t object = 0; object < dataset->catalog->objects.count; object++)
        nt_label_object(&result->labels, object);
    for (size_t i = 0; i < query->grouping_count; i++)
        nt_table_init(NT_VEC_PUSH(&result->tables), &query->groupings[i]);
    nt_twins_tell_apart(&result->labels);
    return result;
}

struct nt_result *nt_result_begin(const struct nt_dataset *dataset, const struct nt_query *query)
{
    struct nt_result *result = create_result(dataset, query);
    nt_object_table_add_uses(&result->objects, &result->labels, NULL);
    return result;
}

void nt_result_end(struct nt_result *result)
{
    nt_object_table_finish(&result->objects, &result->labels);
}

static void fill_result(struct nt_result *result, const struct nt_selection *selection)
{
    for (uint32_t object = 0; selection->objects && object < result->dataset->catalog->objects.count;
         object++)
        if (selection->objects[object])
            nt_histogram_add(&result->chosen_objects, nt_label_object(&result->labels, object), 1);
    nt_scan_samples(result, selection);
    nt_object_table_add_uses(&result->objects, &result->labels, selection->processes);
    nt_result_end(result);
    NT_VEC_EACH (table, &result->tables) {
        nt_scan_activity(result, selection, table);
        nt_table_finish(table, &result->labels);
    }
}

/** The costliest names of @p view, to release with nt_free(). */
static char *list_names(const struct nt_result *failed, enum nt_view view)
{
    const struct nt_grouping grouping = {{view}, 1};
    const struct nt_query query = {&grouping, 1, .wrapper_rules = failed->query->wrapper_rules};
    struct nt_result *result = create_result(failed->dataset, &query);
    fill_result(result, &(struct nt_selection){0});
    struct nt_interner seen = {0};
    char *names = NULL;
    NT_VEC_EACH (row, &result->tables.items[0].rows) {
        const char *name = nt_label(&result->labels, row->keys[0])->name;
        bool added;
        if (nt_interner_add(&seen, name, strlen(name), &added) <= MOST_SUGGESTIONS && added)
            nt_text_append(&names, "%s'%.80s'", names ? ", " : "", name);
    }
    if (seen.keys.count > MOST_SUGGESTIONS)
        nt_text_append(&names, " and %zu more (see --by %s)", seen.keys.count - MOST_SUGGESTIONS,
                       nt_view_name(view));
    nt_interner_free(&seen);
    nt_result_destroy(result);
    return names ? names : nt_text_copy("none");
}

static char *list_what_exists(const struct nt_result *failed, enum nt_view view)
{
    if (view == NT_VIEW_RANK)
        return nt_number_list_text(failed->overview.ranks.items, failed->overview.ranks.count);
    if (view != NT_VIEW_THREAD)
        return list_names(failed, view);
    uint32_t last = 0;
    NT_VEC_EACH (thread, &failed->dataset->catalog->threads)
        last = NT_MAX(last, thread->index);
    return last ? nt_text_format("0-%" PRIu32, last) : nt_text_copy("0");
}

static bool select_samples(struct nt_result *result, struct nt_selection *selection, struct nt_error *error)
{
    const struct nt_filter *filter = &result->query->filter;
    struct nt_mismatch mismatch;
    if (!nt_selection_init(selection, filter, &result->labels, &mismatch)) {
        char *existing = list_what_exists(result, mismatch.view);
        const char *view = nt_view_name(mismatch.view);
        nt_error_set(error, "no %s matches '%s'; the %ss of this run are %s", view, mismatch.pattern, view,
                     existing);
        nt_free(existing);
        return false;
    }
    const struct nt_run *run = &result->dataset->catalog->run;
    if (filter->time.from && selection->from > run->end)
        return nt_fail(error, "the chosen time begins after the end of the run, which took %.3f s",
                       nt_run_seconds(run));
    return true;
}

struct nt_result *nt_query_run(const struct nt_dataset *dataset, const struct nt_query *query,
                               struct nt_error *error)
{
    struct nt_result *result = create_result(dataset, query);
    struct nt_selection selection;
    if (select_samples(result, &selection, error)) {
        fill_result(result, &selection);
    } else {
        nt_result_destroy(result);
        result = NULL;
    }
    nt_selection_deinit(&selection);
    return result;
}

void nt_result_destroy(struct nt_result *result)
{
    if (!result)
        return;
    NT_VEC_EACH (table, &result->tables)
        nt_table_free(table);
    NT_VEC_FREE(&result->tables);
    nt_measure_free(&result->total);
    nt_histogram_free(&result->chosen_objects);
    nt_object_table_free(&result->objects);
    nt_overview_deinit(&result->overview);
    nt_interner_free(&result->memory_kinds);
    nt_labels_deinit(&result->labels);
    nt_free(result);
}
