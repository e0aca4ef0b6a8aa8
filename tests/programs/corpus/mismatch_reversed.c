/* The threads fill the array from its end, and use it from its start. */
#include "corpus.h"

enum {
    N = 4000000
};

int main(void)
{
    double *field = malloc(N * sizeof *field); /* SITE */
#pragma omp parallel for schedule(static)
    for (long i = 0; i < N; i++)
#ifdef REPAIRED
        field[i] = (double)i;
#else
        field[N - 1 - i] = (double)i; /* FAULT */
#endif
    while (has_time()) {
#pragma omp parallel for schedule(static)
        for (long i = 0; i < N; i++)
            field[i] = 0.5 * field[i] + 1;
    }
    keep(field);
}
