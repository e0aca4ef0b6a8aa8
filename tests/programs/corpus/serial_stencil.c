/* One thread fills two grids that all threads then sweep. */
#include "corpus.h"

enum {
    N = 1500
};

int main(void)
{
    double *old = malloc(sizeof(double) * N * N); /* SITE */
    double *new = malloc(sizeof(double) * N * N); /* SITE */
#ifdef REPAIRED
#pragma omp parallel for schedule(static)
#endif
    for (long i = 0; i < (long)N * N; i++) {
        old[i] = (double)i;  /* FAULT */
        new[i] = (double)-i; /* FAULT */
    }
    while (has_time()) {
#pragma omp parallel for schedule(static)
        for (long i = N; i < (long)N * (N - 1); i++)
            new[i] = 0.25 * (old[i - N] + old[i - 1] + old[i + 1] + old[i + N]);
        double *swapped = old;
        old = new;
        new = swapped;
    }
    keep(old);
}
