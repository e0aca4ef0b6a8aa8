/* Each thread shifts data within a block of its own. Only its launch can be at fault. It is a rank with
 * -DUSE_MPI. */
#include "corpus.h"

#include <string.h>
#ifdef USE_MPI
#include <mpi.h>
#endif

enum {
    HALF = 3000000
};

int main(void)
{
#ifdef USE_MPI
    MPI_Init(NULL, NULL);
#endif
    static _Thread_local char *block;
#pragma omp parallel
    {
        block = malloc(2 * (size_t)HALF); /* SITE */
        memset(block, 1, 2 * (size_t)HALF);
    }
    while (has_time()) {
#pragma omp parallel
        COPY_BYTES(block, block + HALF, HALF); /* FAULT */
    }
#ifdef USE_MPI
    MPI_Finalize();
#endif
}
