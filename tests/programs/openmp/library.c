/* A parallel region in a library, which Python loads privately together with its runtime. */
#include "work.h"

int count_threads(void);
int count_iterations(void);

int count_threads(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads) // library region
    {
        compute(0.02);
#pragma omp barrier
        threads++;
    }
    return threads;
}

/** Each thread does them all if it asks one runtime for its number while another has made the team. */
int count_iterations(void)
{
    int iterations = 0;
#pragma omp parallel for num_threads(2) reduction(+ : iterations)
    for (int i = 0; i < 100; i++)
        iterations++;
    return iterations;
}
