/* All threads look up random entries of one table. */
#include "corpus.h"

#include <omp.h>

enum {
    ENTRIES = 1 << 21
};

static double *make_table(void)
{
    double *table = malloc(ENTRIES * sizeof *table); /* SITE */
    for (long i = 0; i < ENTRIES; i++)
        table[i] = (double)i;
    return table;
}

int main(void)
{
    static double *table;
#ifdef REPAIRED
#pragma omp threadprivate(table)
#pragma omp parallel
#endif
    table = make_table();
    double sum = 0;
    for (uint64_t round = 0; has_time(); round++) {
#pragma omp parallel reduction(+ : sum)
        {
            uint64_t state = round * 1000 + (uint64_t)omp_get_thread_num();
            for (int i = 0; i < 1000000; i++)
                sum += table[next_random(&state) % ENTRIES]; /* FAULT */
        }
    }
    return sum < 0;
}
