/* All threads add to one total. */
#include "corpus.h"

static long total; /* SITE */

int main(void)
{
    while (has_time()) {
#ifdef REPAIRED
#pragma omp parallel for reduction(+ : total)
        for (long i = 0; i < 2000000; i++)
            total += i % 7;
#else
#pragma omp parallel for
        for (long i = 0; i < 2000000; i++)
            __atomic_fetch_add(&total, i % 7, __ATOMIC_RELAXED); /* FAULT */
#endif
    }
    return total < 0;
}
