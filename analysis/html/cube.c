#include "html/cube.h"

#include "base/hash.h"
#include "render/json_values.h"

#include <math.h>
#include <stdlib.h>

/** JavaScript's numbers hold no more than this exactly, but larger ones still keep their leading digits. */
#define LARGEST_SUM 0x1p63

static uint32_t kept_of(const struct nt_axis *axis)
{
    return axis->kept ? axis->kept : axis->size;
}

/** A stepped key is rounded down, and keeps its unit. */
static uint32_t coarse_key(const struct nt_axis *axis, uint32_t key)
{
    if (!axis->kept || key >= axis->size)
        return key;
    if (axis->kind == NT_AXIS_LISTED)
        return key < axis->kept ? key : axis->size;
    return key & ~(nt_axis_step(axis) - 1);
}

static void insert(struct nt_cube *cube, struct nt_cell *cell)
{
    for (size_t i = 0; cube->axes[i].name; i++)
        cell->keys[i] = coarse_key(&cube->axes[i], cell->keys[i]);
    for (uint64_t hash = nt_hash_bytes(cell->keys, sizeof cell->keys);; hash++) {
        uint64_t *position = nt_map_insert(&cube->positions, hash);
        if (!*position) {
            *NT_VEC_PUSH(&cube->cells) = *cell;
            *position = cube->cells.count;
            return;
        }
        struct nt_cell *known = &cube->cells.items[*position - 1];
        if (memcmp(known->keys, cell->keys, sizeof cell->keys) == 0) {
            for (size_t i = 0; i < NT_CUBE_MOST_SUMS; i++)
                known->sums[i] += cell->sums[i];
            return;
        }
    }
}

void nt_cube_add(struct nt_cube *cube, struct nt_cell cell)
{
    insert(cube, &cell);
    while (cube->cells.count > cube->most_cells)
        if (!nt_cube_coarsen(cube))
            cube->most_cells = SIZE_MAX;
}

static struct nt_axis *axis_to_coarsen(struct nt_cube *cube)
{
    struct nt_axis *chosen = NULL;
    double most_room = 1;
    for (struct nt_axis *axis = cube->axes; axis->name; axis++) {
        const double room = axis->kind == NT_AXIS_FIXED ? 0 : (double)kept_of(axis) / axis->least;
        if (room > most_room) {
            most_room = room;
            chosen = axis;
        }
    }
    return chosen;
}

bool nt_cube_coarsen(struct nt_cube *cube)
{
    struct nt_axis *axis = axis_to_coarsen(cube);
    if (!axis)
        return false;
    axis->kept = NT_MAX(kept_of(axis) / 2, axis->least);
    const size_t count = cube->cells.count;
    cube->cells.count = 0;
    nt_map_clear(&cube->positions);
    /* In place: a cell never moves to a later position. */
    for (size_t i = 0; i < count; i++) {
        struct nt_cell cell = cube->cells.items[i];
        insert(cube, &cell);
    }
    return true;
}

static int compare_cells(const void *left, const void *right)
{
    const struct nt_cell *a = left, *b = right;
    size_t i = 0;
    while (i + 1 < NT_CUBE_MOST_AXES && a->keys[i] == b->keys[i])
        i++;
    return NT_COMPARE(a->keys[i], b->keys[i]);
}

/** Seven bits a byte, the lowest first. */
static void put_number(nt_page_bytes *bytes, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        *NT_VEC_PUSH(bytes) = (unsigned char)(number | 0x80);
    *NT_VEC_PUSH(bytes) = (unsigned char)number;
}

/** Sorted keys differ little, so their differences are stored: 0, -1, 1, -2 as 0, 1, 2, 3. */
static void put_keys(nt_page_bytes *bytes, const struct nt_cell *cells, size_t count, size_t axis)
{
    for (uint64_t i = 0, last = 0; i < count; last = cells[i++].keys[axis]) {
        const uint64_t key = cells[i].keys[axis];
        put_number(bytes, key >= last ? 2 * (key - last) : 2 * (last - key) - 1);
    }
}

json_t *nt_cube_encode(const struct nt_cube *cube, nt_page_bytes *bytes)
{
    const size_t count = cube->cells.count;
    struct nt_cell *cells = nt_alloc(count + 1, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = cube->cells.items[i];
    qsort(cells, count, sizeof *cells, compare_cells);
    json_t *axes = json_array(), *sums = json_array();
    for (size_t i = 0; cube->axes[i].name; i++) {
        const struct nt_axis *axis = &cube->axes[i];
        json_array_append_new(axes,
                              json_pack("{s:s, s:o, s:o}", "name", axis->name, "size",
                                        nt_json_count(axis->size), "kept", nt_json_count(kept_of(axis))));
        put_keys(bytes, cells, count, i);
    }
    for (size_t sum = 0; cube->sums[sum]; sum++) {
        json_array_append_new(sums, json_string(cube->sums[sum]));
        for (size_t i = 0; i < count; i++)
            put_number(bytes, (uint64_t)fmin(round(cells[i].sums[sum]), LARGEST_SUM));
    }
    nt_free(cells);
    return json_pack("{s:o, s:o, s:o}", "count", nt_json_count(count), "axes", axes, "sums", sums);
}

void nt_cube_free(struct nt_cube *cube)
{
    NT_VEC_FREE(&cube->cells);
    nt_map_free(&cube->positions);
}
