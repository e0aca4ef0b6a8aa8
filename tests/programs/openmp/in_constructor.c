/* A parallel region while dlopen() holds the loader's lock. The worker is the first to make each call. */
#include <omp.h>
#include <unistd.h>

int threads;

__attribute__((constructor)) static void count_threads(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            usleep(50000);
        omp_free(omp_alloc(1000, omp_default_mem_alloc), omp_default_mem_alloc);
#pragma omp atomic
        threads++;
#pragma omp barrier
    }
}
