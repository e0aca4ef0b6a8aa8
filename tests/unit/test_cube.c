#include "base/hash.h"
#include "html/cube.h"
#include "support/unit.h"

enum {
    OBJECTS = 100,
    STEPS = 1024,
    MOST_CELLS = 500,
    NODES = 3
};

static void a_full_cube_gives_up_detail_but_keeps_its_sums(void)
{
    struct nt_cube cube = {
        .axes = {{"object", NT_AXIS_LISTED, OBJECTS, 2}, {"time", NT_AXIS_STEPPED, STEPS, 4}, {"node"}},
        .sums = {"weight"},
        .most_cells = MOST_CELLS};
    /* By what no coarsening may blur: the first object, the halves of the time, and the node. */
    double missing[2][2][NODES] = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++) {
        const struct nt_cell cell = {{nt_random_next(&seed) % (OBJECTS + 1), nt_random_next(&seed) % STEPS,
                                      nt_random_next(&seed) % NODES},
                                     {(double)(nt_random_next(&seed) % 1000)}};
        missing[cell.keys[0] == 0][cell.keys[1] >= STEPS / 2][cell.keys[2]] += cell.sums[0];
        nt_cube_add(&cube, cell);
        CU_ASSERT_FATAL(cube.cells.count <= MOST_CELLS);
    }
    CU_ASSERT(cube.cells.count > MOST_CELLS / 4);
    NT_VEC_EACH (cell, &cube.cells) {
        CU_ASSERT(cell->keys[0] < cube.axes[0].kept || cell->keys[0] == OBJECTS);
        CU_ASSERT_EQUAL(cell->keys[1] % nt_axis_step(&cube.axes[1]), 0);
        missing[cell->keys[0] == 0][cell->keys[1] >= STEPS / 2][cell->keys[2]] -= cell->sums[0];
    }
    for (int i = 0; i < 4 * NODES; i++)
        CU_ASSERT_EQUAL(missing[i % 2][i / 2 % 2][i / 4], 0);
    nt_cube_free(&cube);
}

static void a_cube_that_cannot_give_way_grows(void)
{
    struct nt_cube cube = {.axes = {{"node"}}, .sums = {"weight"}, .most_cells = 2};
    for (uint32_t i = 0; i < 20; i++)
        nt_cube_add(&cube, (struct nt_cell){{i % 10}, {1}});
    CU_ASSERT_EQUAL(cube.cells.count, 10);
    CU_ASSERT_FALSE(nt_cube_coarsen(&cube));
    nt_cube_free(&cube);
}

NT_TEST_MAIN(NT_TEST(a_full_cube_gives_up_detail_but_keeps_its_sums),
             NT_TEST(a_cube_that_cannot_give_way_grows))
