/* All threads update random cells of one grid, which lies on one node. */
#include "corpus.h"

#include <omp.h>

enum {
    CELLS = 1 << 22
};

int main(void)
{
    long *grid = malloc(CELLS * sizeof *grid); /* SITE */
#ifdef REPAIRED
#pragma omp parallel for schedule(static)
#endif
    for (long i = 0; i < CELLS; i++)
        grid[i] = i;
    for (uint64_t round = 0; has_time(); round++) {
#pragma omp parallel
        {
            uint64_t state = round * 1000 + (uint64_t)omp_get_thread_num();
            for (int i = 0; i < 500000; i++)
                __atomic_fetch_add(&grid[next_random(&state) % CELLS], 1, __ATOMIC_RELAXED); /* FAULT */
        }
    }
    keep(grid);
}
