/**
 * Sums by several keys, which the page filters and adds up. A cube that grows past its limit gives up detail,
 * and never a part of its sums. So its size does not depend on the length of the run.
 */
#ifndef NT_HTML_CUBE_H
#define NT_HTML_CUBE_H

#include "base/interner.h"

#include <jansson.h>

enum {
    NT_CUBE_MOST_AXES = 10,
    NT_CUBE_MOST_SUMS = 4
};

/** How an axis gives up detail. */
enum nt_axis_kind {
    NT_AXIS_FIXED,
    /** Its keys are a listing, the costliest first. The later half joins the key `size`: "the others". */
    NT_AXIS_LISTED,
    /** Its keys are equal steps. Neighbours join, and `size` is a power of two. */
    NT_AXIS_STEPPED
};

struct nt_axis {
    const char *name;
    enum nt_axis_kind kind;
    uint32_t size;  /**< Keys from here on stand for themselves, and never join. */
    uint32_t least; /**< Of `kept`. The axis that is furthest above it gives way first. */
    uint32_t kept;  /**< How many keys below `size` are told apart; 0 at first means all. */
};

struct nt_cell {
    uint32_t keys[NT_CUBE_MOST_AXES];
    double sums[NT_CUBE_MOST_SUMS];
};

/** Set the first three members; the lists end with a NULL name. */
struct nt_cube {
    struct nt_axis axes[NT_CUBE_MOST_AXES + 1];
    const char *sums[NT_CUBE_MOST_SUMS + 1];
    size_t most_cells;
    NT_VEC(struct nt_cell) cells;
    struct nt_map positions; /**< In `cells`, plus 1, by a hash of the keys. */
};

typedef NT_VEC(unsigned char) nt_page_bytes;

/** The keys of @p cell are in full detail. */
void nt_cube_add(struct nt_cube *cube, struct nt_cell cell);

/** Halves the detail of one axis. False if none can give way. */
bool nt_cube_coarsen(struct nt_cube *cube);

/** How many keys of full detail make one of a stepped @p axis. */
static inline uint32_t nt_axis_step(const struct nt_axis *axis)
{
    return axis->kept ? axis->size / axis->kept : 1;
}

/** Which of @p steps equal steps of @p whole holds @p part; the last for any beyond. */
static inline uint32_t nt_step_of(uint64_t part, uint64_t whole, uint32_t steps)
{
    return part < whole ? (uint32_t)((unsigned __int128)part * steps / whole) : steps - 1;
}

/** Appends the cells as page/payload.js reads them, and gives their description. */
json_t *nt_cube_encode(const struct nt_cube *cube, nt_page_bytes *bytes);

void nt_cube_free(struct nt_cube *cube);

#endif
