/* Each thread has a counter of its own, next to the others'. With an argument, it runs that many rounds. */
#include "corpus.h"

#include <omp.h>

static struct {
#ifdef REPAIRED
    _Alignas(128)
#endif
        long count;
} counters[256]; /* SITE */

int main(int argc, char **argv)
{
    for (long round = 0; argc > 1 ? round < strtol(argv[1], NULL, 10) : has_time(); round++) {
#pragma omp parallel
        {
            long *mine = &counters[omp_get_thread_num()].count;
            for (int i = 0; i < 1000000; i++)
                __atomic_fetch_add(mine, 1, __ATOMIC_RELAXED); /* FAULT */
        }
    }
    keep(counters);
}
