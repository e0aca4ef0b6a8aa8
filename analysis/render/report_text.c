/* The summary, and the report of one view. */
#include "base/text.h"
#include "query/figures.h"
#include "render/assumptions.h"
#include "render/bandwidth.h"
#include "render/remarks.h"
#include "render/text_parts.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    MOST_DESCRIBED_OBJECTS = 3
};

const struct nt_grouping nt_summary_groupings[NT_SUMMARY_TABLE_COUNT] = {
    [NT_SUMMARY_OBJECTS] = {{NT_VIEW_OBJECT}, 1},
    [NT_SUMMARY_REGIONS] = {{NT_VIEW_REGION}, 1},
    [NT_SUMMARY_MATRIX] = {{NT_VIEW_CPU_NODE, NT_VIEW_NODE}, 2},
};

static void skip_line(const struct nt_terminal *terminal)
{
    fputc('\n', terminal->out);
}

void nt_print_run(const struct nt_result *result, const struct nt_terminal *terminal)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    char *text = nt_text_format("%s: %s, %s, %s",
                                catalog->run.program ? nt_catalog_text(catalog, catalog->run.program)
                                                     : "unknown program",
                                nt_figure_things(catalog->processes.count, "rank").text,
                                nt_figure_things(result->overview.threads, "thread").text,
                                nt_figure_time(nt_run_seconds(&catalog->run) * 1e9).text);
    if (catalog->hosts.count > 1)
        nt_text_append(
            &text, " on %s",
            nt_figure_things(catalog->hosts.count, result->dataset->assumptions ? "predicted host" : "host")
                .text);
    else if (catalog->hosts.count == 1 && catalog->hosts.items[0].name && !result->dataset->assumptions)
        nt_text_append(&text, " on %s", nt_catalog_text(catalog, catalog->hosts.items[0].name));
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Run", "%s", text);
    nt_free(text);
}

static void print_filter(const struct nt_result *result, const struct nt_terminal *terminal)
{
    const struct nt_filter *filter = &result->query->filter;
    if (nt_filter_is_empty(filter))
        return;
    char *text = NULL;
    for (enum nt_view view = 0; view < NT_VIEW_COUNT; view++) {
        const struct nt_patterns *patterns = &filter->patterns[view];
        for (size_t i = 0; i < patterns->count; i++)
            nt_text_append(&text, "%s%s %s",
                           !text ? ""
                           : i   ? " "
                                 : ", ",
                           i ? "or" : nt_view_name(view), patterns->items[i]);
    }
    if (filter->time.from || filter->time.to)
        nt_text_append(&text, "%sfrom %s to %s", text ? ", " : "",
                       nt_figure_time((double)filter->time.from).text,
                       filter->time.to ? nt_figure_time((double)filter->time.to).text : "the end");
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Only", "%s: %s, %s of the run", text,
                          nt_figure_things(result->total.samples, "sample").text,
                          nt_figure_percent(nt_fraction(result->total.weight, result->overview.weight)).text);
    nt_free(text);
}

static void print_chosen_objects(const struct nt_result *result, const struct nt_terminal *terminal)
{
    const size_t count = result->chosen_objects.bins.count;
    if (count > MOST_DESCRIBED_OBJECTS) {
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "", "%zu objects match; --by object tells them apart",
                              count);
        return;
    }
    NT_VEC_EACH (object, &result->chosen_objects.bins) {
        if (nt_label(&result->labels, object->key)->row) {
            skip_line(terminal);
            nt_print_object(result, object->key, terminal);
        }
    }
}

/** What a table's shares are shares of. */
static const char *whole_of(const struct nt_overview *overview, bool addressed)
{
    if (nt_overview_is_timed(overview))
        return addressed ? "time at memory accesses (cache hits included)" : "CPU time";
    if (overview->mixed_units)
        return "the samples' weight";
    if (overview->sampled->unit == NT_UNIT_ACCESSES)
        return "sampled accesses";
    return addressed ? "sampled events that have an address" : "sampled events";
}

static void print_title(const struct nt_result *result, const struct nt_table *table, const char *title,
                        const struct nt_terminal *terminal)
{
    const struct nt_overview *overview = &result->overview;
    skip_line(terminal);
    if (table->weight == 0)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL, "%s, without %s:", title,
                              result->total.samples > 0 && result->total.weight == 0 ? "weight" : "samples");
    else if (overview->sampled->unit == NT_UNIT_EVENTS && !overview->mixed_units)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL, "%s, as shares of %s (%s):", title,
                              whole_of(overview, table->needs_address),
                              nt_overview_sampler(overview, result->dataset->catalog));
    else
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL, "%s, as shares of %s:", title,
                              whole_of(overview, table->needs_address));
}

static void print_locality(const struct nt_result *result, const struct nt_terminal *terminal)
{
    const struct nt_measure *total = &result->total;
    if (total->addressed_weight == 0)
        return;
    char *text = NULL;
    for (enum nt_locality locality = 0; locality < NT_LOCALITY_COUNT; locality++)
        if (total->locality[locality] > 0 || locality == NT_LOCALITY_LOCAL || locality == NT_LOCALITY_REMOTE)
            nt_text_append(&text, "%s%s %s", text ? ", " : "",
                           nt_figure_percent(nt_measure_locality(total, locality)).text,
                           nt_locality_name(locality));
    if (total->other_socket > 0)
        nt_text_append(&text, "; %s to another socket",
                       nt_figure_percent(nt_fraction(total->other_socket, total->addressed_weight)).text);
    NT_VEC_EACH (bin, &total->memory.bins) {
        const char *kind = nt_interner_get(&result->memory_kinds, (uint32_t)bin->key);
        if (strcmp(kind, "DRAM") != 0 && strcmp(kind, "unknown") != 0)
            nt_text_append(&text, "; %s on %s",
                           nt_figure_percent(nt_fraction(bin->amount, total->addressed_weight)).text, kind);
    }
    if (total->moved > 0)
        nt_text_append(&text, "; %s found their page moved", nt_figure_things(total->moved, "sample").text);
    const bool alert = nt_is_much_remote(nt_measure_locality(total, NT_LOCALITY_REMOTE));
    nt_terminal_paragraph(terminal, alert ? NT_STYLE_ALERT : NT_STYLE_PLAIN, "Locality", "%s", text);
    nt_free(text);
}

static void print_waiting(const struct nt_result *result, const struct nt_terminal *terminal)
{
    const uint64_t weight = result->total.weight;
    if (weight > 0 && !result->overview.imported)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Waiting",
                              "%s of %s in MPI, %s in OpenMP barriers or idle",
                              nt_figure_percent(nt_fraction(result->total.mpi, weight)).text,
                              whole_of(&result->overview, false),
                              nt_figure_percent(nt_fraction(result->total.openmp_wait, weight)).text);
}

/** The object that is most worth a look: by its remote weight, or else by the program's work on it. */
static const struct nt_label *object_to_look_at(const struct nt_result *result, bool remote)
{
    const struct nt_label *worst = NULL;
    uint64_t most = 0;
    NT_VEC_EACH (row, &result->tables.items[NT_SUMMARY_OBJECTS].rows) {
        const struct nt_label *object = nt_label(&result->labels, row->keys[0]);
        const bool stack = result->dataset->catalog->objects.items[object->row].kind == NT_OBJECT_STACK;
        const uint64_t weight = remote  ? row->measure.locality[NT_LOCALITY_REMOTE]
                                : stack ? 0
                                        : nt_measure_work(&row->measure);
        if (object->row && weight > most) {
            worst = object;
            most = weight;
        }
    }
    return worst;
}

/** Whether the name of @p object chooses it alone, and can be typed without quotes. */
static bool has_handy_name(const struct nt_result *result, const struct nt_label *object)
{
    for (const char *letter = object->name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("_.:", *letter))
            return false;
    NT_VEC_EACH (row, &result->tables.items[NT_SUMMARY_OBJECTS].rows) {
        const struct nt_label *other = nt_label(&result->labels, row->keys[0]);
        if (other != object && nt_object_matches(&result->labels, object->name, other))
            return false;
    }
    return true;
}

static void print_next(const struct nt_report *report, const struct nt_terminal *terminal)
{
    const struct nt_result *result = report->result;
    const bool remote = nt_is_much_remote(nt_measure_locality(&result->total, NT_LOCALITY_REMOTE));
    const struct nt_label *object = object_to_look_at(result, remote);
    char *command = nt_text_format("%s --by ", report->command);
    if (!object)
        nt_text_append(&command, "%s", result->total.samples > 0 ? "function" : "region");
    else if (has_handy_name(result, object))
        nt_text_append(&command, "%s --object %s", remote ? "offset" : "line", object->name);
    else
        nt_text_append(&command, "%s --object @%" PRIu32, remote ? "offset" : "line", object->row);
    nt_terminal_command(terminal, "Next", command);
    nt_free(command);
}

static void print_summary(const struct nt_report *report, const struct nt_terminal *terminal)
{
    const struct nt_result *result = report->result;
    const struct nt_table *tables = result->tables.items, *regions = &tables[NT_SUMMARY_REGIONS];
    print_locality(result, terminal);
    nt_print_hardware(&result->total, terminal);
    print_waiting(result, terminal);
    nt_print_bandwidth(result->dataset->catalog, terminal);
    print_chosen_objects(result, terminal);
    if (result->total.addressed > 0) {
        print_title(result, &tables[NT_SUMMARY_MATRIX], "Nodes", terminal);
        nt_print_matrix(result, &tables[NT_SUMMARY_MATRIX], terminal);
        print_title(result, &tables[NT_SUMMARY_OBJECTS], "Objects", terminal);
        nt_print_table(report, &tables[NT_SUMMARY_OBJECTS], true, terminal);
    }
    if (regions->rows.count > 1 ||
        (regions->rows.count == 1 && nt_label(&result->labels, regions->rows.items[0].keys[0])->row)) {
        print_title(result, regions, "Regions", terminal);
        nt_print_table(report, regions, true, terminal);
    }
    skip_line(terminal);
    nt_print_quality(result, report->top, terminal);
    print_next(report, terminal);
}

static void print_view(const struct nt_report *report, const struct nt_terminal *terminal)
{
    const struct nt_result *result = report->result;
    const struct nt_table *table = &result->tables.items[0];
    print_chosen_objects(result, terminal);
    if (table->rows.count == 0) {
        skip_line(terminal);
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL, "%s",
                              result->total.samples > 0 ? "No sample has a data address."
                                                        : "There are no samples.");
        return;
    }
    char *title = nt_text_copy("By");
    for (size_t i = 0; i < table->grouping.count; i++)
        nt_text_append(&title, "%s%s", i ? " and " : " ", nt_view_name(table->grouping.views[i]));
    print_title(result, table, title, terminal);
    nt_free(title);
    nt_print_table(report, table, false, terminal);
}

void nt_report_write_text(const struct nt_report *report, const struct nt_terminal *terminal)
{
    nt_print_run(report->result, terminal);
    nt_print_assumptions(report->result->dataset->assumptions, terminal);
    nt_print_gaps(report->result, terminal);
    print_filter(report->result, terminal);
    if (report->summary)
        print_summary(report, terminal);
    else
        print_view(report, terminal);
}
