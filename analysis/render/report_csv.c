/*
 * RFC 4180. The columns are the keys of the rows in JSON, with a column for each key of `locality` and so on.
 */
#include "base/text.h"
#include "render/csv.h"
#include "render/json_values.h"
#include "render/report.h"

#include <stdlib.h>

struct column {
    const char *key;
    const char *inner_key; /**< Or NULL. */
};

struct layout {
    json_t *keys; /**< Of all rows, each with the set of its inner keys or with null. */
    NT_VEC(struct column) columns;
};

static void write_text(FILE *out, const char *text)
{
    char *cell = nt_csv_cell(text);
    fputs(cell, out);
    nt_free(cell);
}

static void write_cell(FILE *out, const json_t *value)
{
    if (json_is_string(value)) {
        write_text(out, json_string_value(value));
    } else if (!value) {
        fputc('0', out); /* A node or a kind of memory that only other rows have. */
    } else if (!json_is_null(value)) {
        char *text = json_dumps(value, NT_JSON_FLAGS);
        write_text(out, text ? text : "");
        free(text);
    }
}

/** Threads are too many for a column each, so these stay whole, as JSON in one cell. */
static bool is_spread_out(const char *key, const json_t *value)
{
    return json_is_object(value) && !nt_text_ends_with(key, "_by");
}

/** Takes @p row over. */
static void add_keys(struct layout *layout, json_t *row)
{
    const char *key;
    json_t *value;
    json_object_foreach (row, key, value) {
        if (!json_object_get(layout->keys, key))
            nt_json_set(layout->keys, key, is_spread_out(key, value) ? json_object() : json_null());
        if (is_spread_out(key, value))
            json_object_update_missing(json_object_get(layout->keys, key), value);
    }
    json_decref(row);
}

static void lay_out(struct layout *layout, const struct nt_result *result, const struct nt_table *table)
{
    json_t *common = json_pack("{s:n}", "name");
    nt_json_add_measure(common, result, &result->total, 0);
    *layout = (struct layout){.keys = json_object()};
    add_keys(layout, common);
    /* The total has the nodes of all rows, and the other keys are the same in each. */
    if (table->rows.count > 0)
        add_keys(layout, nt_json_row(result, table, table->rows.items));
    const char *key, *inner_key;
    json_t *inner_keys, *unused;
    json_object_foreach (layout->keys, key, inner_keys) {
        if (json_is_null(inner_keys))
            NT_VEC_PUSH(&layout->columns)->key = key;
        json_object_foreach (inner_keys, inner_key, unused)
            *NT_VEC_PUSH(&layout->columns) = (struct column){key, inner_key};
    }
}

static const char *separator_after(const struct layout *layout, const struct column *column)
{
    return column + 1 < layout->columns.items + layout->columns.count ? "," : NT_CSV_LINE_END;
}

void nt_report_write_csv(const struct nt_report *report, FILE *out)
{
    const struct nt_table *table = &report->result->tables.items[0];
    struct layout layout;
    lay_out(&layout, report->result, table);
    NT_VEC_EACH (column, &layout.columns) {
        char *title = column->inner_key ? nt_text_format("%s_%s", column->key, column->inner_key)
                                        : nt_text_copy(column->key);
        write_text(out, title);
        fputs(separator_after(&layout, column), out);
        nt_free(title);
    }
    for (size_t i = 0; i < table->rows.count && !ferror(out); i++) {
        json_t *row = nt_json_row(report->result, table, &table->rows.items[i]);
        NT_VEC_EACH (column, &layout.columns) {
            const json_t *value = json_object_get(row, column->key);
            write_cell(out, column->inner_key ? json_object_get(value, column->inner_key) : value);
            fputs(separator_after(&layout, column), out);
        }
        json_decref(row);
    }
    json_decref(layout.keys);
    NT_VEC_FREE(&layout.columns);
}
