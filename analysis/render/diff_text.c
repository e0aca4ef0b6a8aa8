#include "base/text.h"
#include "query/figures.h"
#include "render/assumptions.h"
#include "render/diff.h"
#include "render/grid.h"

#include <math.h>

enum {
    /** Unchanged rows fill a table up to this length. */
    FEWEST_ROWS = 5
};

static bool is_timed(const struct nt_comparison *comparison)
{
    return nt_overview_is_timed(&comparison->before->result->overview);
}

static const char *words_for(const struct nt_comparison *comparison, enum nt_metric metric)
{
    static const char *const words[][2] = {
        [NT_METRIC_TIME] = {"sampled work", "CPU time at work"},
        [NT_METRIC_REMOTE] = {"remote share", "remote share"},
        [NT_METRIC_FAULTS] = {"page faults", "page faults"},
        [NT_METRIC_RUN_TIME] = {"run time", "run time"},
        [NT_METRIC_ACCESS_TIME] = {"of that, with an address", "of that, at accesses"},
        [NT_METRIC_WAITING] = {"sampled in MPI and OpenMP", "CPU time in MPI and OpenMP"},
    };
    return words[metric][is_timed(comparison)];
}

static struct nt_figure figure_of(const struct nt_comparison *comparison, enum nt_metric metric, double value)
{
    if (isnan(value))
        return (struct nt_figure){"-"};
    if (metric == NT_METRIC_REMOTE)
        return nt_figure_percent(value);
    const bool is_time = metric == NT_METRIC_RUN_TIME || (metric != NT_METRIC_FAULTS && is_timed(comparison));
    return is_time ? nt_figure_time(value) : nt_figure_count((uint64_t)fmin(value, (double)INT64_MAX));
}

static void put_difference(struct nt_grid *grid, enum nt_metric metric, const struct nt_change *change)
{
    const struct nt_column column = {"change", NT_NEED_USEFUL, false};
    if (change->verdict == NT_CHANGE_UNKNOWN || (metric != NT_METRIC_REMOTE && change->before == 0))
        nt_grid_cell(grid, column, "%s", "");
    else if (metric == NT_METRIC_REMOTE)
        nt_grid_cell(grid, column, "%+.1f points", 100 * (change->after - change->before));
    else
        nt_grid_cell(grid, column, "%+.1f%%", 100 * (change->after / change->before - 1));
}

static void print_totals(const struct nt_comparison *comparison, const struct nt_terminal *terminal)
{
    static const enum nt_metric order[] = {NT_METRIC_RUN_TIME, NT_METRIC_TIME,   NT_METRIC_ACCESS_TIME,
                                           NT_METRIC_WAITING,  NT_METRIC_REMOTE, NT_METRIC_FAULTS};
    struct nt_grid grid = {0};
    for (const enum nt_metric *metric = order; metric < order + NT_COUNT_OF(order); metric++) {
        const struct nt_change *change = &comparison->totals[*metric];
        nt_grid_cell(&grid, (struct nt_column){"whole run", NT_NEED_ALWAYS, true}, "%s",
                     words_for(comparison, *metric));
        nt_grid_cell(&grid, (struct nt_column){"before", NT_NEED_ALWAYS, false}, "%s",
                     figure_of(comparison, *metric, change->before).text);
        nt_grid_cell(&grid, (struct nt_column){"after", NT_NEED_ALWAYS, false}, "%s",
                     figure_of(comparison, *metric, change->after).text);
        put_difference(&grid, *metric, change);
        nt_grid_cell(&grid, (struct nt_column){"margin", NT_NEED_EXTRA, false}, "%s",
                     figure_of(comparison, *metric, change->margin).text);
        nt_grid_cell(&grid, (struct nt_column){"verdict", NT_NEED_ALWAYS, true}, "%s",
                     nt_change_verdict_name(change->verdict));
        if (change->verdict == NT_CHANGE_WORSE)
            nt_grid_alert(&grid);
        nt_grid_end_row(&grid);
    }
    fputc('\n', terminal->out);
    nt_grid_flush(&grid, terminal);
}

static void put_change(struct nt_grid *grid, const struct nt_comparison *comparison, enum nt_metric metric,
                       const struct nt_change *change)
{
    const char *title = metric == NT_METRIC_TIME && !is_timed(comparison) ? "weight" : nt_metric_name(metric);
    const struct nt_column column = {title, metric == NT_METRIC_FAULTS ? NT_NEED_USEFUL : NT_NEED_ALWAYS,
                                     false};
    if (change->before > 0 || change->after > 0)
        nt_grid_cell(grid, column, "%s -> %s%s", figure_of(comparison, metric, change->before).text,
                     figure_of(comparison, metric, change->after).text,
                     nt_change_is_real(change) ? "*" : " ");
    else
        nt_grid_cell(grid, column, "%s", "");
    if (change->verdict == NT_CHANGE_WORSE)
        nt_grid_alert(grid);
}

static const char *verdict_of(const struct nt_pair *pair)
{
    unsigned seen = 0;
    for (enum nt_metric metric = 0; metric < NT_ROW_METRICS; metric++)
        seen |= 1U << pair->changes[metric].verdict;
    const bool better = seen >> NT_CHANGE_BETTER & 1, worse = seen >> NT_CHANGE_WORSE & 1;
    if ((!pair->before || !pair->after) && (better || worse || !nt_pair_entry(pair)->by_chance))
        return nt_pair_presence(pair);
    if (better || worse)
        return better && worse ? "mixed" : nt_change_verdict_name(worse ? NT_CHANGE_WORSE : NT_CHANGE_BETTER);
    return nt_change_verdict_name(seen >> NT_CHANGE_UNCLEAR & 1 ? NT_CHANGE_UNCLEAR : NT_CHANGE_SAME);
}

static void put_pair(struct nt_grid *grid, const struct nt_comparison *comparison, enum nt_subject subject,
                     const struct nt_pair *pair)
{
    const struct nt_entry *entry = nt_pair_entry(pair);
    const bool is_object = subject == NT_SUBJECT_OBJECT;
    nt_grid_cell(grid, (struct nt_column){"verdict", NT_NEED_ALWAYS, false}, "%s", verdict_of(pair));
    for (enum nt_metric metric = 0; metric < NT_ROW_METRICS; metric++)
        put_change(grid, comparison, metric, &pair->changes[metric]);
    nt_grid_cell(grid, (struct nt_column){is_object ? "object" : "region", NT_NEED_ALWAYS, true}, "%s",
                 entry->label->name);
    nt_grid_cell(grid, (struct nt_column){"site", NT_NEED_USEFUL, true}, "%s%s%s",
                 is_object && entry->label->place ? entry->label->place : "", entry->caller ? " < " : "",
                 entry->caller ? entry->caller : "");
    nt_grid_end_row(grid);
}

static void print_pairs(const struct nt_diff *diff, enum nt_subject subject,
                        const struct nt_terminal *terminal)
{
    const struct nt_pairs *pairs = &diff->comparison->pairs[subject];
    size_t changed = 0;
    NT_VEC_EACH (pair, &pairs->all)
        changed += nt_pair_has_changed(pair);
    const size_t wanted = diff->top == SIZE_MAX ? SIZE_MAX : NT_MIN(NT_MAX(changed, FEWEST_ROWS), diff->top);
    const size_t shown = NT_MIN(wanted, pairs->all.count);
    if (shown == 0)
        return;
    struct nt_grid grid = {0};
    for (size_t i = 0; i < shown; i++)
        put_pair(&grid, diff->comparison, subject, &pairs->all.items[i]);
    fputc('\n', terminal->out);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL, "%s: %zu of %zu changed%s",
                          subject == NT_SUBJECT_OBJECT ? "Objects" : "Regions", changed, pairs->all.count,
                          changed ? " (* is beyond the margin)" : "");
    nt_grid_flush(&grid, terminal);
    if (shown < pairs->all.count)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL, "%zu more; --top all shows them",
                              pairs->all.count - shown);
}

static void print_run(const char *label, const char *path, const struct nt_profile *profile,
                      const struct nt_terminal *terminal)
{
    const struct nt_catalog *catalog = profile->dataset.catalog;
    const struct nt_overview *overview = &profile->result->overview;
    nt_terminal_paragraph(
        terminal, NT_STYLE_PLAIN, label, "%s: %s, %s, %s, %s (%s)", path,
        catalog->run.program ? nt_catalog_text(catalog, catalog->run.program) : "unknown program",
        nt_figure_things(catalog->processes.count, "rank").text,
        nt_figure_things(overview->threads, "thread").text,
        nt_figure_things(overview->samples, "sample").text, nt_overview_sampler(overview, catalog));
}

char *nt_diff_describe_regression(const struct nt_diff *diff)
{
    char *text = NULL;
    for (enum nt_metric metric = 0; metric < NT_METRIC_COUNT; metric++)
        if (nt_gate_stops(&diff->gate, diff->comparison, metric))
            nt_text_append(&text, "%sthe %s rose by %.1f%s", text ? ", " : "",
                           words_for(diff->comparison, metric), 100 * nt_growth(diff->comparison, metric),
                           metric == NT_METRIC_REMOTE ? " points" : "%");
    if (text)
        nt_text_append(&text, "; the threshold is %g", 100 * diff->gate.threshold);
    return text;
}

static void print_result(const struct nt_diff *diff, const struct nt_terminal *terminal)
{
    char *regression = nt_diff_describe_regression(diff);
    fputc('\n', terminal->out);
    if (regression)
        nt_terminal_paragraph(terminal, NT_STYLE_ALERT, "Result", "a regression: %s", regression);
    else
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Result", "%s%s",
                              nt_comparison_has_changes(diff->comparison)
                                  ? "the runs differ"
                                  : "no difference beyond sampling error and noise",
                              diff->gate.watched ? "; no regression" : "");
    nt_free(regression);
}

/** What may have passed the gate unseen. */
static void print_doubts(const struct nt_diff *diff, const struct nt_terminal *terminal)
{
    for (enum nt_metric metric = 0; metric < NT_METRIC_COUNT; metric++) {
        const char *words = words_for(diff->comparison, metric);
        if (nt_gate_doubts(&diff->gate, diff->comparison, metric))
            nt_terminal_paragraph(
                terminal, NT_STYLE_PLAIN, "Note",
                "the %s rose past the threshold, but within the margin; more samples narrow that, "
                "and so does a lower --noise, if the machine is quiet",
                words);
        if ((diff->gate.watched >> metric & 1) &&
            diff->comparison->totals[metric].verdict == NT_CHANGE_UNKNOWN)
            nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Note",
                                  "the threshold cannot watch the %s, which a run did not record", words);
    }
}

void nt_diff_write_text(const struct nt_diff *diff, const struct nt_terminal *terminal)
{
    const struct nt_comparison *comparison = diff->comparison;
    print_run("Before", diff->paths[0], comparison->before, terminal);
    print_run("After", diff->paths[1], comparison->after, terminal);
    nt_print_assumptions(comparison->after->dataset.assumptions, terminal);
    NT_VEC_EACH (caveat, &comparison->caveats)
        nt_terminal_paragraph(terminal, NT_STYLE_ALERT, "Warning", "%s", *caveat);
    print_totals(comparison, terminal);
    for (enum nt_subject subject = 0; subject < NT_SUBJECT_COUNT; subject++)
        print_pairs(diff, subject, terminal);
    print_result(diff, terminal);
    print_doubts(diff, terminal);
}
