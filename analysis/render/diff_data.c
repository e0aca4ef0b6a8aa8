/* A comparison as JSON and as CSV. */
#include "render/csv.h"
#include "render/diff.h"
#include "render/json_values.h"

#include <math.h>

enum {
    FORMAT = 1
};

static const char *const subject_names[] = {[NT_SUBJECT_OBJECT] = "object", [NT_SUBJECT_REGION] = "region"};

/** What turns a value of @p metric into the unit that is written: times are in seconds. */
static double scale_of(const struct nt_comparison *comparison, enum nt_metric metric)
{
    const bool is_weight = metric != NT_METRIC_REMOTE && metric != NT_METRIC_FAULTS;
    const bool timed = nt_overview_is_timed(&comparison->before->result->overview);
    return metric == NT_METRIC_RUN_TIME || (is_weight && timed) ? 1e-9 : 1;
}

static json_t *number_of(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static void add_changes(json_t *object, const struct nt_comparison *comparison,
                        const struct nt_change *changes, size_t count)
{
    for (enum nt_metric metric = 0; metric < count; metric++) {
        const struct nt_change *change = &changes[metric];
        const double scale = scale_of(comparison, metric);
        nt_json_set(object, nt_metric_name(metric),
                    json_pack("{s:o, s:o, s:o, s:s}", "before", number_of(change->before * scale), "after",
                              number_of(change->after * scale), "margin", number_of(change->margin * scale),
                              "verdict", nt_change_verdict_name(change->verdict)));
    }
}

static json_t *side_of(enum nt_subject subject, const struct nt_entry *entry)
{
    if (!entry)
        return json_null();
    json_t *side = json_object();
    nt_json_set(side, "name", nt_json_text(entry->label->name));
    nt_json_set(side, "site", nt_json_text(entry->label->place));
    nt_json_set(side, "caller", nt_json_text(entry->caller));
    nt_json_set(side, "samples", nt_json_count(entry->cost.samples));
    nt_json_set(side, subject == NT_SUBJECT_OBJECT ? "bytes" : "visits", nt_json_count(entry->size));
    return side;
}

static json_t *rows_of(const struct nt_comparison *comparison, enum nt_subject subject)
{
    json_t *rows = json_array();
    NT_VEC_EACH (pair, &comparison->pairs[subject].all) {
        json_t *row = json_object();
        nt_json_set(row, "name", nt_json_text(nt_pair_entry(pair)->label->name));
        nt_json_set(row, "kind", nt_json_text(nt_pair_entry(pair)->kind));
        nt_json_set(row, "presence", json_string(nt_pair_presence(pair)));
        nt_json_set(row, "changed", json_boolean(nt_pair_has_changed(pair)));
        nt_json_set(row, "before", side_of(subject, pair->before));
        nt_json_set(row, "after", side_of(subject, pair->after));
        add_changes(row, comparison, pair->changes, NT_ROW_METRICS);
        json_array_append_new(rows, row);
    }
    return rows;
}

static void add_outcome(json_t *root, const struct nt_diff *diff)
{
    const struct nt_comparison *comparison = diff->comparison;
    json_t *regressions = json_object(), *caveats = json_array();
    for (enum nt_metric metric = 0; metric < NT_METRIC_COUNT; metric++)
        if (nt_gate_stops(&diff->gate, comparison, metric))
            nt_json_set(regressions, nt_metric_name(metric), json_real(nt_growth(comparison, metric)));
    NT_VEC_EACH (caveat, &comparison->caveats)
        json_array_append_new(caveats, nt_json_text(*caveat));
    nt_json_set(root, "changed", json_boolean(nt_comparison_has_changes(comparison)));
    nt_json_set(root, "regression", json_boolean(nt_is_regression(&diff->gate, comparison)));
    nt_json_set(root, "regressions", regressions);
    nt_json_set(root, "threshold", diff->gate.watched ? json_real(diff->gate.threshold) : json_null());
    nt_json_set(root, "noise", json_real(comparison->tolerance.noise));
    nt_json_set(root, "predicted", json_boolean(comparison->after->dataset.assumptions));
    nt_json_set(root, "warnings", caveats);
}

void nt_diff_write_json(const struct nt_diff *diff, FILE *out)
{
    const struct nt_comparison *comparison = diff->comparison;
    json_t *root = json_pack("{s:i}", "format", FORMAT), *total = json_object();
    add_outcome(root, diff);
    nt_json_set(root, "before", nt_json_run(comparison->before->result));
    nt_json_set(root, "after", nt_json_run(comparison->after->result));
    add_changes(total, comparison, comparison->totals, NT_METRIC_COUNT);
    nt_json_set(root, "total", total);
    nt_json_set(root, "objects", rows_of(comparison, NT_SUBJECT_OBJECT));
    nt_json_set(root, "regions", rows_of(comparison, NT_SUBJECT_REGION));
    json_dumpf(root, out, NT_JSON_FLAGS | JSON_INDENT(1));
    fputc('\n', out);
    json_decref(root);
}

/** The cells that the lines of one row share: subject, name, both sites and presence. */
struct heading {
    const char *cells[5];
};

static void write_lines(FILE *out, const struct nt_comparison *comparison, struct heading heading,
                        const struct nt_change *changes, size_t count)
{
    for (enum nt_metric metric = 0; metric < count; metric++) {
        for (size_t i = 0; i < NT_COUNT_OF(heading.cells); i++) {
            char *cell = nt_csv_cell(heading.cells[i] ? heading.cells[i] : "");
            fprintf(out, "%s,", cell);
            nt_free(cell);
        }
        fprintf(out, "%s,", nt_metric_name(metric));
        const double values[] = {changes[metric].before, changes[metric].after, changes[metric].margin};
        for (size_t i = 0; i < NT_COUNT_OF(values); i++) {
            if (!isnan(values[i]))
                fprintf(out, "%.12g", values[i] * scale_of(comparison, metric));
            fputc(',', out);
        }
        fprintf(out, "%s,%s" NT_CSV_LINE_END, nt_change_verdict_name(changes[metric].verdict),
                metric == NT_METRIC_REMOTE && comparison->after->dataset.assumptions ? "true" : "false");
    }
}

void nt_diff_write_csv(const struct nt_diff *diff, FILE *out)
{
    const struct nt_comparison *comparison = diff->comparison;
    fputs("subject,name,site_before,site_after,presence,measure,before,after,margin,verdict,"
          "predicted" NT_CSV_LINE_END,
          out);
    write_lines(out, comparison, (struct heading){{"run", [4] = "both"}}, comparison->totals,
                NT_METRIC_COUNT);
    for (enum nt_subject subject = 0; subject < NT_SUBJECT_COUNT; subject++) {
        NT_VEC_EACH (pair, &comparison->pairs[subject].all) {
            const struct heading heading = {{subject_names[subject], nt_pair_entry(pair)->label->name,
                                             pair->before ? pair->before->label->place : NULL,
                                             pair->after ? pair->after->label->place : NULL,
                                             nt_pair_presence(pair)}};
            write_lines(out, comparison, heading, pair->changes, NT_ROW_METRICS);
        }
    }
}
