/**
 * Tables of structs as text, driven by a description of their columns.
 *
 * A line `#NAME`, with the columns' names after tabs, starts a table. Each further line is a row of decimal
 * numbers, divided by tabs. Readers skip tables and columns that they do not know, and take missing ones as
 * empty or 0. A line that starts with `"` is the next string, in which `\n` and `\\` are escapes.
 */
#ifndef NT_CATALOG_TABLES_H
#define NT_CATALOG_TABLES_H

#include "base/error.h"
#include "base/interner.h"

enum nt_column_kind {
    NT_COLUMN_NUMBER,
    NT_COLUMN_FLAG,
    NT_COLUMN_STRING,
    NT_COLUMN_ROW, /**< Of the table `target`. Within one table, an earlier row. */
};

struct nt_column_type {
    const char *name;
    size_t offset;
    size_t size;
    enum nt_column_kind kind;
    const struct nt_table_type *target;
};

enum nt_table_shape {
    NT_TABLE_ROWS,           /**< An NT_VEC. */
    NT_TABLE_BLANK_AND_ROWS, /**< An NT_VEC whose row 0 is always there, and is not stored. */
    NT_TABLE_ONE_ROW,        /**< A plain struct. */
};

struct nt_table_type {
    const char *name;
    size_t offset; /**< Within the struct that owns the tables. */
    size_t row_size;
    enum nt_table_shape shape;
    const struct nt_column_type *columns; /**< Up to one without a name. */
};

// clang-format off
#define NT_COLUMN_AS(name, row, field, kind, target) \
    {name, offsetof(struct row, field), sizeof(((struct row *)0)->field), kind, target}
#define NT_NUMBER(row, field) NT_COLUMN_AS(#field, row, field, NT_COLUMN_NUMBER, NULL)
#define NT_FLAG(row, field) NT_COLUMN_AS(#field, row, field, NT_COLUMN_FLAG, NULL)
#define NT_STRING(row, field) NT_COLUMN_AS(#field, row, field, NT_COLUMN_STRING, NULL)
#define NT_ROW(row, field, table) NT_COLUMN_AS(#field, row, field, NT_COLUMN_ROW, &(table))
#define NT_TABLE(owner, field, row, shape, ...) \
    {#field, offsetof(struct owner, field), sizeof(struct row), shape, \
     (const struct nt_column_type[]){__VA_ARGS__, {0}}}
// clang-format on

struct nt_table_text {
    NT_VEC(char) bytes; /**< Not NUL-terminated. */
};

size_t nt_table_count(const struct nt_table_type *table, const void *owner);
void *nt_table_at(const struct nt_table_type *table, const void *owner, size_t row);
void *nt_table_push(const struct nt_table_type *table, void *owner); /**< Gives the new, zeroed row. */

uint64_t nt_column_get(const struct nt_column_type *column, const void *row);
void nt_column_set(const struct nt_column_type *column, void *row, uint64_t value);

/* Below, @p tables ends with NULL, and @p strings may be NULL if no column is a string. */

/** Appends to @p text. */
void nt_tables_write(const struct nt_table_type *const *tables, const void *owner,
                     const struct nt_interner *strings, struct nt_table_text *text);

/** Fills the empty @p owner and @p strings, and checks every reference. False if the text is damaged. */
bool nt_tables_read(const struct nt_table_type *const *tables, void *owner, struct nt_interner *strings,
                    const char *text, size_t size, struct nt_error *error);

void nt_tables_free(const struct nt_table_type *const *tables, void *owner);

#endif
