/* Two arrays from one wrapper. One thread fills `serial`; both are then read in halves, by two threads. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    COUNT = 8 << 20,
    HALF = COUNT / 2,
    STRIDE = 4099
};

__attribute__((noinline)) static long *checked_malloc(size_t size)
{
    long *block = malloc(size); /* MALLOC */
    if (!block)
        abort();
    return block;
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The elements are 0, but each load waits for the one before. */
__attribute__((noinline)) static long chase(const long *half, double seconds)
{
    long at = 0;
    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (int step = 0; step < 20000; step++)
            at = (at + STRIDE + half[at]) & (HALF - 1); /* CHASE */
    return at;
}

int main(int argc, char **argv)
{
    (void)argv;
    long *serial = checked_malloc(COUNT * sizeof(long));   /* SERIAL_SITE */
    long *parallel = checked_malloc(COUNT * sizeof(long)); /* PARALLEL_SITE */
    memset(serial, argc - 1, COUNT * sizeof(long));        /* SERIAL_TOUCH */
    long sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
        const long first = (long)omp_get_thread_num() * HALF;
        memset(parallel + first, argc - 1, HALF * sizeof(long)); /* PARALLEL_TOUCH */
        sum += chase(serial + first, 0.45);
        sum += chase(parallel + first, 0.15);
    }
    printf("%d\n", sum >= 0);
    free(parallel);
    free(serial);
    return 0;
}
