/* OpenMP constructs whose number and timing are known. */
#include "work.h"

#include <omp.h>

static void serial_gaps(void)
{
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2) // short region
        compute(0.002);
        compute(0.1);
    }
}

static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) // outer region
    {
#pragma omp parallel num_threads(2) // inner region
        compute(0.05);
        compute(0.001);
    }
    compute(0.001);
}

static void loops_and_waits(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic) // dynamic loop
        for (int i = 0; i < 8; i++)
            compute(0.005);
        compute(0.001);
#pragma omp barrier // explicit barrier
        compute(0.001);
#pragma omp single
        {
            for (int i = 0; i < 8; i++) {
#pragma omp task
                compute(0.03);
            }
#pragma omp taskwait // wait for the tasks
            compute(0.001);
        }
    }
}

static long fibonacci(int n) // NOLINT(misc-no-recursion)
{
    long first = 0, second = 0;
    if (n < 2)
        return n;
#pragma omp task shared(first) untied
    first = fibonacci(n - 1);
#pragma omp task shared(second)
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

static void recursive_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    printf("%ld\n", fibonacci(14));
}

static void paused_runtime(void)
{
#pragma omp parallel num_threads(2)
    compute(0.01);
    omp_pause_resource_all(omp_pause_hard);
    compute(0.2);
}

static void many_regions(void)
{
    long visits = 0;
    for (int round = 0; round < 100000; round++) {
#pragma omp parallel num_threads(1)
        visits++;
    }
    printf("%ld\n", visits);
}

static void frequent_regions(void)
{
    for (const double end = cpu_seconds() + 1; cpu_seconds() < end;) {
        for (int round = 0; round < 1000; round++) {
            unsigned long state = 1;
#pragma omp parallel num_threads(1) firstprivate(state) // frequent region
            for (int i = 0; i < 1500; i++)
                __asm__ volatile("imul %0, %0" : "+r"(state));
            for (int i = 0; i < 500; i++)
                __asm__ volatile("imul %0, %0" : "+r"(state));
        }
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(serial_gaps),    CASE(nested),       CASE(loops_and_waits),  CASE(recursive_tasks),
        CASE(paused_runtime), CASE(many_regions), CASE(frequent_regions), {0}};
    return run_case(cases, argc, argv);
}
