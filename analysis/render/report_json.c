/* Rows are made and written one at a time, a line each, so that a long report takes no memory. */
#include "render/json_values.h"
#include "render/report.h"

enum {
    FORMAT = 1
};

/** Takes @p value over. */
static void write_value(FILE *out, json_t *value)
{
    json_dumpf(value, out, NT_JSON_FLAGS);
    json_decref(value);
}

static void write_member(FILE *out, const char *key, json_t *value)
{
    fprintf(out, ",\n \"%s\": ", key);
    write_value(out, value);
}

static void write_table(FILE *out, const char *key, const struct nt_result *result,
                        const struct nt_table *table)
{
    fprintf(out, ",\n \"%s\": [", key);
    for (size_t i = 0; i < table->rows.count && !ferror(out); i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        write_value(out, nt_json_row(result, table, &table->rows.items[i]));
    }
    fputc(']', out);
}

static json_t *total_of(const struct nt_result *result)
{
    json_t *total = json_object();
    nt_json_add_measure(total, result, &result->total,
                        nt_fraction(result->total.weight, result->overview.weight));
    return total;
}

static json_t *views_of(const struct nt_grouping *grouping)
{
    json_t *views = json_array();
    for (size_t i = 0; i < grouping->count; i++)
        json_array_append_new(views, json_string(nt_view_name(grouping->views[i])));
    return views;
}

void nt_report_write_json(const struct nt_report *report, FILE *out)
{
    const struct nt_result *result = report->result;
    const struct nt_table *tables = result->tables.items;
    fprintf(out, "{\"format\": %d", FORMAT);
    write_member(out, "run", nt_json_run(result));
    write_member(out, "total", total_of(result));
    if (report->summary) {
        write_table(out, "matrix", result, &tables[NT_SUMMARY_MATRIX]);
        write_table(out, "regions", result, &tables[NT_SUMMARY_REGIONS]);
    }
    write_member(out, "by", views_of(&tables[0].grouping));
    write_table(out, "rows", result, &tables[0]);
    fputs("}\n", out);
}
