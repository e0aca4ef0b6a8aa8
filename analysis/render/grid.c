#include "render/grid.h"

#include <stdarg.h>
#include <stdlib.h>

enum {
    GAP = 2,
    /* How far texts are cut before extra columns, useful ones, and any others are left out. */
    ROOMY_TEXT = 36,
    READABLE_TEXT = 16,
    SHORTEST_TEXT = 8
};

void nt_grid_cell(struct nt_grid *grid, struct nt_column column, const char *format, ...)
{
    if (grid->row.count == grid->columns.count) {
        NT_VEC_PUSH(&grid->columns)->column = column;
        *NT_VEC_PUSH(&grid->cells) = (struct nt_grid_cell){nt_printable(column.title), NT_STYLE_HEADING};
    }
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    char *printable = nt_printable(text ? text : "");
    free(text);
    struct nt_grid_column *shown = &grid->columns.items[grid->row.count];
    const size_t width = nt_text_width(printable),
                 title = nt_text_width(grid->cells.items[grid->row.count].text);
    if (width > 0)
        shown->width = NT_MAX(shown->width, NT_MAX(width, title));
    NT_VEC_PUSH(&grid->row)->text = printable;
}

void nt_grid_alert(struct nt_grid *grid)
{
    grid->row.items[grid->row.count - 1].style = NT_STYLE_ALERT;
}

void nt_grid_end_row(struct nt_grid *grid)
{
    NT_VEC_EACH (cell, &grid->row)
        *NT_VEC_PUSH(&grid->cells) = *cell;
    grid->row.count = 0;
}

static size_t cut_width(const struct nt_grid_column *shown, size_t longest_text)
{
    return shown->column.text ? NT_MIN(shown->width, longest_text) : shown->width;
}

static bool fits(const struct nt_grid *grid, size_t longest_text, size_t room)
{
    size_t width = 0;
    NT_VEC_EACH (shown, &grid->columns)
        width += shown->width ? cut_width(shown, longest_text) + GAP : 0;
    return width <= room + GAP;
}

/** Leaves out columns of @p need from the right. True if there was one to leave out. */
static bool leave_out(struct nt_grid *grid, enum nt_need need, size_t longest_text, size_t room)
{
    bool left_out = false;
    for (size_t i = grid->columns.count; i-- > 0 && !fits(grid, longest_text, room);) {
        struct nt_grid_column *shown = &grid->columns.items[i];
        if (shown->column.need == need && shown->width) {
            shown->width = 0;
            left_out = true;
        }
    }
    return left_out;
}

static bool fit(struct nt_grid *grid, size_t room)
{
    leave_out(grid, NT_NEED_EXTRA, ROOMY_TEXT, room);
    leave_out(grid, NT_NEED_USEFUL, READABLE_TEXT, room);
    const bool whole = !leave_out(grid, NT_NEED_ALWAYS, SHORTEST_TEXT, room);
    size_t longest_text = SHORTEST_TEXT;
    while (longest_text < room && fits(grid, longest_text + 1, room))
        longest_text++;
    NT_VEC_EACH (shown, &grid->columns)
        shown->width = cut_width(shown, longest_text);
    return whole;
}

static void print_row(const struct nt_grid *grid, const struct nt_grid_cell *cells,
                      const struct nt_terminal *terminal)
{
    size_t spaces = 0; /* Held back, so that no line ends in any. */
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct nt_grid_column *shown = &grid->columns.items[i];
        if (!shown->width)
            continue;
        char *text = nt_text_shorten(cells[i].text, shown->width);
        const size_t padding = shown->width - nt_text_width(text);
        spaces += shown->column.text ? 0 : padding;
        if (*text) {
            fprintf(terminal->out, "%*s", (int)spaces, "");
            nt_terminal_put(terminal, cells[i].style, text);
            spaces = 0;
        }
        spaces += (shown->column.text ? padding : 0) + GAP;
        nt_free(text);
    }
    fputc('\n', terminal->out);
}

bool nt_grid_flush(struct nt_grid *grid, const struct nt_terminal *terminal)
{
    const bool whole = !terminal->width || fit(grid, terminal->width);
    for (size_t first = 0; first < grid->cells.count; first += grid->columns.count)
        print_row(grid, &grid->cells.items[first], terminal);
    NT_VEC_EACH (cell, &grid->cells)
        nt_free(cell->text);
    NT_VEC_FREE(&grid->cells);
    NT_VEC_FREE(&grid->columns);
    NT_VEC_FREE(&grid->row);
    return whole;
}
