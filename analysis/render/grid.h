/** A text table that fits the terminal. A zeroed grid is empty. */
#ifndef NT_RENDER_GRID_H
#define NT_RENDER_GRID_H

#include "base/vec.h"
#include "render/terminal.h"

/** What gives way in a narrow terminal: long texts are cut, and the least needed columns are left out. */
enum nt_need {
    NT_NEED_EXTRA,
    NT_NEED_USEFUL,
    NT_NEED_ALWAYS
};

struct nt_column {
    const char *title;
    enum nt_need need;
    bool text; /**< Set to the left, and may be cut. Otherwise a number. */
};

struct nt_grid_column {
    struct nt_column column;
    size_t width; /**< 0 if it is not shown. */
};

struct nt_grid_cell {
    char *text;
    enum nt_style style;
};

struct nt_grid {
    NT_VEC(struct nt_grid_column) columns;
    NT_VEC(struct nt_grid_cell) cells; /**< Row by row, the titles first. */
    NT_VEC(struct nt_grid_cell) row;
};

/**
 * Adds a cell to the open row. Every row has the same columns; one whose cells are all empty is not shown.
 */
NT_PRINTF(3, 4) void nt_grid_cell(struct nt_grid *grid, struct nt_column column, const char *format, ...);
/** Makes the newest cell stand out. */
void nt_grid_alert(struct nt_grid *grid);
void nt_grid_end_row(struct nt_grid *grid);

/** Prints the grid and empties it. False if a column that is always needed had no room. */
bool nt_grid_flush(struct nt_grid *grid, const struct nt_terminal *terminal);

#endif
