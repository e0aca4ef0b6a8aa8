/* The columns of each view. */
#include "base/hash.h"
#include "base/text.h"
#include "query/figures.h"
#include "render/text_parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct printer {
    const struct nt_result *result;
    const struct nt_catalog *catalog;
    const struct nt_table *table;
    bool brief;
    struct nt_grid grid;
    struct nt_map objects_by_name; /**< The one shown object of each name and site, or SEVERAL. */
    bool has_estimates;
    bool has_latency;
    bool has_numbered_objects;
};

#define SEVERAL UINT64_MAX
/** Columns that are mostly near zero show only shares from this one on, and else take no room. */
#define NOTABLE_SHARE 0.05

static void put_text(struct printer *printer, const char *title, enum nt_need need, const char *text)
{
    if (!printer->brief || need != NT_NEED_EXTRA)
        nt_grid_cell(&printer->grid, (struct nt_column){title, need, true}, "%s", text ? text : "");
}

static void put_figure(struct printer *printer, const char *title, enum nt_need need, bool shown,
                       struct nt_figure figure)
{
    if (!printer->brief || need != NT_NEED_EXTRA)
        nt_grid_cell(&printer->grid, (struct nt_column){title, need, false}, "%s", shown ? figure.text : "");
}

static void put_number(struct printer *printer, const char *title, enum nt_need need, uint64_t number,
                       uint64_t unknown)
{
    const struct nt_column column = {title, need, false};
    if (number == unknown)
        nt_grid_cell(&printer->grid, column, "unknown");
    else
        nt_grid_cell(&printer->grid, column, "%" PRIu64, number);
}

static void put_shares(struct printer *printer, const char *title, enum nt_need need,
                       const struct nt_histogram *histogram)
{
    char *text = nt_shares_text(histogram);
    put_text(printer, title, need, text);
    nt_free(text);
}

static void put_host(struct printer *printer, enum nt_need need, uint32_t host)
{
    if (printer->catalog->hosts.count > 1)
        put_text(printer, "host", need,
                 nt_catalog_text(printer->catalog, printer->catalog->hosts.items[host].name));
}

static uint64_t *object_of_name(struct printer *printer, uint64_t key)
{
    const struct nt_label *label = nt_label(&printer->result->labels, key);
    const uint64_t place = label->place ? nt_hash_bytes(label->place, strlen(label->place)) : 0;
    return nt_map_insert(&printer->objects_by_name,
                         nt_hash_add(place, nt_hash_bytes(label->name, strlen(label->name))));
}

static void put_object_name(struct printer *printer, uint64_t key)
{
    const struct nt_label *label = nt_label(&printer->result->labels, key);
    const bool numbered = *object_of_name(printer, key) == SEVERAL;
    printer->has_numbered_objects |= numbered;
    char *name =
        numbered ? nt_text_format("%s @%" PRIu32, label->name, label->row) : nt_text_copy(label->name);
    if (label->via && (numbered || !nt_place_has_line(nt_spot_place(printer->catalog, label->spot))))
        nt_text_append(&name, " via %s", label->via);
    put_text(printer, "object", NT_NEED_ALWAYS, name);
    nt_free(name);
}

static void put_name(struct printer *printer, enum nt_view view, uint64_t key)
{
    const struct nt_catalog *catalog = printer->catalog;
    if (view == NT_VIEW_OBJECT) {
        put_object_name(printer, key);
    } else if (view == NT_VIEW_THREAD) {
        put_number(printer, "rank", NT_NEED_ALWAYS, nt_thread_process(catalog, key)->rank, UINT64_MAX);
        put_number(printer, "thread", NT_NEED_ALWAYS, catalog->threads.items[key].index, UINT64_MAX);
    } else if (view == NT_VIEW_RANK) {
        put_number(printer, "rank", NT_NEED_ALWAYS, catalog->processes.items[key].rank, UINT64_MAX);
    } else if (view == NT_VIEW_CPU) {
        put_host(printer, NT_NEED_ALWAYS, nt_cpu_key_host(key));
        put_number(printer, "cpu", NT_NEED_ALWAYS, nt_cpu_key_cpu(key), NT_NO_CPU);
    } else {
        char *name = nt_key_name(&printer->result->labels, view, key, printer->result->query->parts);
        put_text(printer, nt_view_name(view), NT_NEED_ALWAYS, name);
        nt_free(name);
    }
}

static char *first_touch_cell(const struct nt_labels *labels, const struct nt_object_facts *facts)
{
    if (facts->placement != NT_PLACEMENT_FIRST_TOUCH)
        return nt_text_copy(facts->placement == NT_PLACEMENT_INHERITED ? "inherited" : "");
    const struct nt_label *line = nt_label(labels, facts->first_touch);
    const char *mark = nt_estimate_mark(facts->touches.estimated);
    return facts->has_users_line
               ? nt_text_format("%s%s", mark, line->name)
               : nt_text_format("%sin %s", mark, nt_spot_module(labels->catalog, line->spot));
}

static void put_object_details(struct printer *printer, uint64_t key)
{
    const struct nt_labels *labels = &printer->result->labels;
    const struct nt_label *label = nt_label(labels, key);
    const struct nt_object_facts *facts = nt_object_table_find(&printer->result->objects, key);
    const bool touched = facts->placement == NT_PLACEMENT_FIRST_TOUCH;
    char *size = facts->peak_bytes ? nt_text_format("%s%s", nt_estimate_mark(facts->estimated),
                                                    nt_figure_bytes(facts->peak_bytes).text)
                                   : nt_text_copy("");
    char *touch = first_touch_cell(labels, facts);
    printer->has_estimates |= facts->estimated || (touched && facts->touches.estimated);
    const char *size_title = printer->catalog->processes.count > 1 ? "size/rank" : "size";
    nt_grid_cell(&printer->grid, (struct nt_column){size_title, NT_NEED_USEFUL, false}, "%s", size);
    put_text(printer, "kind", NT_NEED_EXTRA,
             nt_object_kind_name(&printer->catalog->objects.items[label->row]));
    put_text(printer, "site", NT_NEED_USEFUL, label->place == label->name ? NULL : label->place);
    put_text(printer, "first touch", NT_NEED_ALWAYS, touch);
    put_shares(printer, "by thread", NT_NEED_EXTRA,
               touched ? &facts->touches.threads : &(struct nt_histogram){0});
    nt_free(size);
    nt_free(touch);
}

static void put_thread_details(struct printer *printer, uint64_t key)
{
    const struct nt_thread *thread = &printer->catalog->threads.items[key];
    put_text(printer, "kind", NT_NEED_EXTRA, nt_thread_kind_name(thread->kind));
    put_text(printer, "may run on", NT_NEED_USEFUL, nt_catalog_text(printer->catalog, thread->affinity));
}

static void put_rank_details(struct printer *printer, const struct nt_process *process)
{
    put_host(printer, NT_NEED_USEFUL, process->host);
    put_text(printer, "program", NT_NEED_EXTRA,
             nt_path_base(nt_catalog_text(printer->catalog, process->program)));
    put_text(printer, "ending", NT_NEED_USEFUL,
             nt_process_is_finished(process) ? NULL : nt_ending_term(process->ending).key);
}

static void put_node_details(struct printer *printer, const struct nt_node *node)
{
    put_text(printer, "memory", NT_NEED_USEFUL, node ? node->memory : NULL);
    put_text(printer, "has CPUs", NT_NEED_USEFUL, !node ? NULL : node->has_cpus ? "yes" : "no");
}

static void put_details(struct printer *printer, enum nt_view view, uint64_t key)
{
    const struct nt_labels *labels = &printer->result->labels;
    const struct nt_dataset *dataset = printer->result->dataset;
    if (view == NT_VIEW_OBJECT)
        put_object_details(printer, key);
    else if (view == NT_VIEW_FUNCTION)
        put_text(printer, "module", NT_NEED_EXTRA,
                 nt_spot_module(printer->catalog, nt_label(labels, key)->spot));
    else if (view == NT_VIEW_LINE)
        put_text(printer, "function", NT_NEED_USEFUL,
                 nt_spot_function(printer->catalog, nt_label(labels, key)->spot));
    else if (view == NT_VIEW_THREAD)
        put_thread_details(printer, key);
    else if (view == NT_VIEW_RANK)
        put_rank_details(printer, &printer->catalog->processes.items[key]);
    else if (view == NT_VIEW_NODE)
        put_node_details(printer, nt_dataset_node(dataset, key));
    else if (view == NT_VIEW_CPU)
        put_number(
            printer, "its node", NT_NEED_USEFUL,
            nt_machine_cpu_node(dataset->host_machines.items[nt_cpu_key_host(key)], nt_cpu_key_cpu(key)),
            NT_NO_NODE);
}

static void put_measure(struct printer *printer, const struct nt_row *row)
{
    const struct nt_measure *measure = &row->measure, *total = &printer->result->total;
    const bool addressed = measure->addressed_weight > 0;
    put_figure(printer, "share", NT_NEED_ALWAYS, printer->table->weight > 0,
               nt_figure_percent(nt_row_share(printer->table, row)));
    put_figure(printer, "samples", NT_NEED_EXTRA, true, nt_figure_count(measure->samples));
    put_figure(printer, "addressed", NT_NEED_EXTRA, !printer->table->needs_address && measure->weight > 0,
               nt_figure_percent(nt_fraction(measure->addressed_weight, measure->weight)));
    put_figure(printer, "near", NT_NEED_USEFUL, addressed && total->locality[NT_LOCALITY_NEAR] > 0,
               nt_figure_percent(nt_measure_locality(measure, NT_LOCALITY_NEAR)));
    const double remote = nt_measure_locality(measure, NT_LOCALITY_REMOTE);
    const double unknown = nt_measure_locality(measure, NT_LOCALITY_UNKNOWN);
    put_figure(printer, "remote", NT_NEED_ALWAYS, addressed && unknown < 1, nt_figure_percent(remote));
    if (nt_is_much_remote(remote))
        nt_grid_alert(&printer->grid);
    put_figure(printer, "no node", NT_NEED_USEFUL, unknown >= NOTABLE_SHARE, nt_figure_percent(unknown));
    const double waiting = nt_fraction(measure->weight - nt_measure_work(measure), measure->weight);
    if (!nt_grouping_has(&printer->table->grouping, NT_VIEW_REGION))
        put_figure(printer, "waiting", NT_NEED_USEFUL, waiting >= NOTABLE_SHARE, nt_figure_percent(waiting));
    put_figure(printer, "moved", NT_NEED_EXTRA, measure->moved > 0, nt_figure_count(measure->moved));
}

static void put_hardware(struct printer *printer, const struct nt_measure *measure)
{
    const struct nt_measure *total = &printer->result->total;
    const struct nt_latency *latency = &measure->latency;
    const bool timed = latency->samples > 0,
               by_level = nt_grouping_has(&printer->table->grouping, NT_VIEW_LEVEL);
    const double modified = nt_fraction(measure->modified, measure->addressed_weight);
    const double tlb_misses = nt_fraction(measure->tlb_misses, measure->addressed_weight);
    const enum nt_need need = by_level ? NT_NEED_USEFUL : NT_NEED_EXTRA;
    printer->has_latency |= timed;
    put_figure(printer, "latency", NT_NEED_USEFUL, timed,
               nt_figure_count((uint64_t)(nt_latency_mean(latency) + 0.5)));
    put_figure(printer, "p99", NT_NEED_USEFUL, timed, nt_figure_count(nt_latency_percentile(latency, 99)));
    put_figure(printer, "of cycles", need, timed,
               nt_figure_percent(nt_latency_share(latency, &total->latency)));
    put_figure(printer, "modified", need, by_level ? total->levels.total > 0 : modified >= NOTABLE_SHARE,
               nt_figure_percent(modified));
    put_figure(printer, "TLB miss", need, by_level ? total->levels.total > 0 : tlb_misses >= NOTABLE_SHARE,
               nt_figure_percent(tlb_misses));
}

static void put_activity(struct printer *printer, const struct nt_activity *activity)
{
    const bool visited = printer->table->has_visits && activity->visits > 0, used = printer->table->has_usage;
    put_figure(printer, "visits", NT_NEED_USEFUL, visited, nt_figure_count(activity->visits));
    put_figure(printer, "time", NT_NEED_USEFUL, visited, nt_figure_time((double)activity->duration));
    put_figure(printer, "faults", NT_NEED_EXTRA, used, nt_figure_count(activity->faults));
    put_figure(printer, "system", NT_NEED_EXTRA, used, nt_figure_time((double)activity->system_time));
}

static void put_row(struct printer *printer, const struct nt_row *row)
{
    const struct nt_grouping *grouping = &printer->table->grouping;
    /* Names that may be very long go last, where they push nothing aside. */
    const bool figures_first = nt_view_has_labels(grouping->views[0]);
    for (size_t i = 0; !figures_first && i < grouping->count; i++)
        put_name(printer, grouping->views[i], row->keys[i]);
    put_measure(printer, row);
    put_hardware(printer, &row->measure);
    put_activity(printer, &row->activity);
    for (size_t i = 0; figures_first && i < grouping->count; i++)
        put_name(printer, grouping->views[i], row->keys[i]);
    if (grouping->count == 1)
        put_details(printer, grouping->views[0], row->keys[0]);
    if (printer->table->has_parts) {
        put_shares(printer, "used by thread", NT_NEED_USEFUL, &row->users);
        put_shares(printer, "first touched by", NT_NEED_USEFUL, &row->touchers);
    }
    nt_grid_end_row(&printer->grid);
}

static void find_namesakes(struct printer *printer)
{
    const struct nt_table *table = printer->table;
    for (size_t i = 0; i < table->grouping.count; i++) {
        if (table->grouping.views[i] != NT_VIEW_OBJECT)
            continue;
        NT_VEC_EACH (row, &table->rows) {
            uint64_t *object = object_of_name(printer, row->keys[i]);
            *object = *object && *object != row->keys[i] ? SEVERAL : row->keys[i];
        }
    }
}

static int compare_first_keys(const void *left, const void *right)
{
    const struct nt_row *a = left, *b = right;
    return NT_COMPARE(a->keys[0], b->keys[0]);
}

static int compare_levels(const void *left, const void *right)
{
    const struct nt_row *a = left, *b = right;
    return NT_COMPARE(nt_level_distance(a->keys[0]), nt_level_distance(b->keys[0]));
}

static void print_footnotes(const struct printer *printer, size_t shown, const struct nt_terminal *terminal)
{
    const struct nt_table *table = printer->table;
    uint64_t rest = 0;
    for (size_t i = shown; i < table->rows.count; i++)
        rest += table->rows.items[i].measure.weight;
    if (shown < table->rows.count)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL, "%s in %s%s",
                              nt_figure_percent(nt_fraction(rest, table->weight)).text,
                              nt_figure_things(table->rows.count - shown, "more row").text,
                              printer->brief ? "" : "; --top all shows them");
    if (printer->has_latency && !printer->brief)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL,
                              "Latency is in core cycles: the mean, the 99th percentile, and the row's part "
                              "of all such cycles.");
    if (printer->has_estimates && !printer->brief)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL, "~ marks an estimate.");
    if (printer->has_numbered_objects && !printer->brief)
        nt_terminal_paragraph(
            terminal, NT_STYLE_PLAIN, NULL,
            "@N tells apart objects of one name and site; --object @N shows the calls that made one.");
}

void nt_print_table(const struct nt_report *report, const struct nt_table *table, bool brief,
                    const struct nt_terminal *terminal)
{
    struct printer printer = {report->result, report->result->dataset->catalog, table, .brief = brief};
    const size_t shown = NT_MIN(report->top, table->rows.count);
    if (shown == 0)
        return;
    struct nt_row *rows = memcpy(nt_alloc(shown, sizeof *rows), table->rows.items, shown * sizeof *rows);
    /* Threads, nodes and offsets read best in their own order. */
    if (table->grouping.count == 1 && !nt_view_has_labels(table->grouping.views[0]))
        qsort(rows, shown, sizeof *rows,
              table->grouping.views[0] == NT_VIEW_LEVEL ? compare_levels : compare_first_keys);
    find_namesakes(&printer);
    for (size_t i = 0; i < shown; i++)
        put_row(&printer, &rows[i]);
    nt_grid_flush(&printer.grid, terminal);
    print_footnotes(&printer, shown, terminal);
    nt_map_free(&printer.objects_by_name);
    nt_free(rows);
}
