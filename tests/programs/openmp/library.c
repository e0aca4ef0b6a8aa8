/* A parallel region in a library, which Python loads privately together with its runtime. */
#include "work.h"

int count_threads(void);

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
