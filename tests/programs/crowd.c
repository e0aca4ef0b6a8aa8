/* Every thread works on a block of its own for a moment. With -DWITH_MPI, all ranks then meet. */
#include "work.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum {
    SIZE = 256 << 10
};

int main(void)
{
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
#pragma omp parallel
    {
        char *block = calloc(SIZE, 1); // allocation
        CHECK(block);
        sweep(block, SIZE, 0.005);
        free(block);
    }
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return 0;
}
