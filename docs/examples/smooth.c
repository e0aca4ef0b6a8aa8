/* Smooths a long signal, again and again. ../tutorial.md finds and fixes its three memory mistakes. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum {
    POINTS = 8000000,
    PASSES = 80
};

static void read_signal(double *signal)
{
    for (long i = 0; i < POINTS; i++)
        signal[i] = (double)(i % 100);
}

/* Gives the sum of the squared changes. */
static double smooth(double *signal)
{
    double *change = malloc(POINTS * sizeof *change);
    double *sums = calloc(omp_get_max_threads(), sizeof *sums);
    if (!change || !sums)
        abort();
#pragma omp parallel for schedule(static)
    for (long i = 1; i < POINTS - 1; i++)
        change[i] = (signal[i - 1] - 2 * signal[i] + signal[i + 1]) / 4;
#pragma omp parallel for schedule(static)
    for (long i = 1; i < POINTS - 1; i++) {
        signal[i] += change[i];
        sums[omp_get_thread_num()] += change[i] * change[i];
    }
    double sum = 0;
    for (int thread = 0; thread < omp_get_max_threads(); thread++)
        sum += sums[thread];
    free(sums);
    free(change);
    return sum;
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* Small pages, whatever the distribution's default is. */
    double *signal = malloc(POINTS * sizeof *signal);
    if (!signal)
        abort();
    read_signal(signal);
    double sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum = smooth(signal);
    printf("last change: %.1f\n", sum);
    free(signal);
    return 0;
}
