#include "catalog/tables.h"

#include "base/text.h"

#include <string.h>

/** Any NT_VEC. It is copied in and out, since its real type is not known here. */
typedef NT_VEC(char) any_vec;

static any_vec load_vec(const struct nt_table_type *table, const void *owner)
{
    char *field = (char *)owner + table->offset;
    any_vec vec = {field, 1, 1};
    if (table->shape != NT_TABLE_ONE_ROW)
        memcpy(&vec, field, sizeof vec);
    return vec;
}

size_t nt_table_count(const struct nt_table_type *table, const void *owner)
{
    return load_vec(table, owner).count;
}

void *nt_table_at(const struct nt_table_type *table, const void *owner, size_t row)
{
    return load_vec(table, owner).items + row * table->row_size;
}

void *nt_table_push(const struct nt_table_type *table, void *owner)
{
    any_vec vec = load_vec(table, owner);
    if (table->shape == NT_TABLE_ONE_ROW)
        return memset(vec.items, 0, table->row_size);
    void *row = nt_vec_extend(&vec.items, &vec.count, &vec.capacity, 1, table->row_size);
    memcpy((char *)owner + table->offset, &vec, sizeof vec);
    return row;
}

void nt_tables_free(const struct nt_table_type *const *tables, void *owner)
{
    for (; *tables; tables++) {
        if ((*tables)->shape == NT_TABLE_ONE_ROW)
            continue;
        nt_free(load_vec(*tables, owner).items);
        memset((char *)owner + (*tables)->offset, 0, sizeof(any_vec));
    }
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow field is the start of a wide number");

uint64_t nt_column_get(const struct nt_column_type *column, const void *row)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)row + column->offset, column->size);
    return value;
}

void nt_column_set(const struct nt_column_type *column, void *row, uint64_t value)
{
    memcpy((char *)row + column->offset, &value, column->size);
}

static size_t first_stored_row(const struct nt_table_type *table)
{
    return table->shape == NT_TABLE_BLANK_AND_ROWS ? 1 : 0;
}

/* Writing */

static void put(struct nt_table_text *text, const char *bytes, size_t size)
{
    memcpy(NT_VEC_EXTEND(&text->bytes, size), bytes, size);
}

static void put_text(struct nt_table_text *text, const char *word)
{
    put(text, word, strlen(word));
}

static void put_number(struct nt_table_text *text, uint64_t value, char separator)
{
    char digits[24];
    size_t first = sizeof digits;
    digits[--first] = separator;
    do
        digits[--first] = (char)('0' + value % 10);
    while (value /= 10);
    put(text, digits + first, sizeof digits - first);
}

static void write_string(struct nt_table_text *text, const char *string)
{
    put_text(text, "\"");
    while (*string) {
        const size_t plain = strcspn(string, "\n\\");
        put(text, string, plain);
        string += plain;
        if (*string)
            put_text(text, *string++ == '\n' ? "\\n" : "\\\\");
    }
    put_text(text, "\n");
}

static void write_table(struct nt_table_text *text, const struct nt_table_type *table, const void *owner)
{
    put_text(text, "#");
    put_text(text, table->name);
    for (const struct nt_column_type *column = table->columns; column->name; column++) {
        put_text(text, "\t");
        put_text(text, column->name);
    }
    put_text(text, "\n");
    for (size_t i = first_stored_row(table); i < nt_table_count(table, owner); i++) {
        const void *row = nt_table_at(table, owner, i);
        for (const struct nt_column_type *column = table->columns; column->name; column++)
            put_number(text, nt_column_get(column, row), column[1].name ? '\t' : '\n');
    }
}

void nt_tables_write(const struct nt_table_type *const *tables, const void *owner,
                     const struct nt_interner *strings, struct nt_table_text *text)
{
    for (uint32_t id = 1; strings && id <= strings->keys.count; id++)
        write_string(text, nt_interner_get(strings, id));
    for (; *tables; tables++)
        if (nt_table_count(*tables, owner) > first_stored_row(*tables))
            write_table(text, *tables, owner);
}

/* Reading. Each function gets one line, which ends with a newline. */

struct parser {
    const struct nt_table_type *const *tables;
    void *owner;
    struct nt_interner *strings;
    const struct nt_table_type *table;             /**< NULL within an unknown one. */
    NT_VEC(const struct nt_column_type *) columns; /**< In the text's order; NULL for an unknown one. */
};

static bool read_string(struct parser *parser, const char *line)
{
    if (!parser->strings)
        return true;
    NT_VEC(char) string = {0};
    for (; *line != '\n'; line++) {
        const bool escaped = line[0] == '\\' && line[1] != '\n';
        line += escaped;
        NT_VEC_APPEND(&string, escaped && *line == 'n' ? '\n' : *line);
    }
    NT_VEC_APPEND(&string, '\0');
    char *valid = nt_text_to_utf8(string.items);
    const size_t expected = parser->strings->keys.count + 1;
    const uint32_t id = nt_interner_add_text(parser->strings, valid);
    nt_free(valid);
    NT_VEC_FREE(&string);
    return id == expected;
}

static size_t word_length(const char *word)
{
    size_t length = 0;
    while (word[length] != '\t' && word[length] != '\n')
        length++;
    return length;
}

static bool word_is(const char *word, const char *name)
{
    return word_length(word) == strlen(name) && memcmp(word, name, strlen(name)) == 0;
}

static void read_heading(struct parser *parser, const char *line)
{
    const struct nt_table_type *const *table = parser->tables;
    while (*table && !word_is(line, (*table)->name))
        table++;
    parser->table = *table;
    parser->columns.count = 0;
    for (line += word_length(line); parser->table && *line++ == '\t'; line += word_length(line)) {
        const struct nt_column_type *column = parser->table->columns;
        while (column->name && !word_is(line, column->name))
            column++;
        NT_VEC_APPEND(&parser->columns, column->name ? column : NULL);
    }
}

static bool fits(const struct nt_column_type *column, uint64_t value)
{
    if (column->kind == NT_COLUMN_FLAG)
        return value <= 1;
    return column->size == sizeof value || value >> (8 * column->size) == 0;
}

static bool read_row(struct parser *parser, const char *line)
{
    void *row = nt_table_push(parser->table, parser->owner);
    for (size_t i = 0; i < parser->columns.count; i++) {
        uint64_t value;
        line = nt_text_read_digits(line, &value);
        if (!line || *line++ != (i + 1 < parser->columns.count ? '\t' : '\n'))
            return false;
        const struct nt_column_type *column = parser->columns.items[i];
        if (column && !fits(column, value))
            return false;
        if (column)
            nt_column_set(column, row, value);
    }
    return true;
}

static bool read_line(struct parser *parser, const char *line)
{
    if (*line == '"')
        return read_string(parser, line + 1);
    if (*line != '#')
        return !parser->table || read_row(parser, line);
    read_heading(parser, line + 1);
    return true;
}

static bool check_references(const struct parser *parser, const struct nt_table_type *table,
                             struct nt_error *error)
{
    for (const struct nt_column_type *column = table->columns; column->name; column++) {
        if (column->kind != NT_COLUMN_STRING && column->kind != NT_COLUMN_ROW)
            continue;
        const size_t targets =
            column->target ? nt_table_count(column->target, parser->owner) : parser->strings->keys.count + 1;
        for (size_t i = first_stored_row(table); i < nt_table_count(table, parser->owner); i++) {
            const uint64_t value = nt_column_get(column, nt_table_at(table, parser->owner, i));
            if (value >= (column->target == table ? i : targets))
                return nt_fail(error, "row %zu of its %s has an undefined %s", i, table->name, column->name);
        }
    }
    return true;
}

bool nt_tables_read(const struct nt_table_type *const *tables, void *owner, struct nt_interner *strings,
                    const char *text, size_t size, struct nt_error *error)
{
    struct parser parser = {.tables = tables, .owner = owner, .strings = strings};
    bool good = true;
    for (size_t done = 0, number = 1; good && done < size; number++) {
        const char *end = memchr(text + done, '\n', size - done);
        if (end && read_line(&parser, text + done))
            done = (size_t)(end - text) + 1;
        else
            good = nt_fail(error, "line %zu of its tables is malformed", number);
    }
    for (; good && *tables; tables++)
        good = check_references(&parser, *tables, error);
    NT_VEC_FREE(&parser.columns);
    return good;
}
