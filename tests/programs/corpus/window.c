/* Rank 0 fills the whole of a shared window, and then each rank works on its own part. */
#include "corpus.h"

#include <mpi.h>

enum {
    PART = 2000000
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const MPI_Aint bytes = PART * sizeof(double);
    double *part;
    MPI_Win window;
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &part, &window); /* SITE */
#ifdef REPAIRED
    const long filled = PART;
#else
    const long filled = rank == 0 ? (long)PART * ranks : 0;
#endif
    for (long i = 0; i < filled; i++)
        part[i] = (double)i; /* FAULT */
    MPI_Barrier(MPI_COMM_WORLD);
    while (has_time())
        for (long i = 0; i < PART; i++)
            part[i] = 0.5 * part[i] + 1;
    MPI_Win_free(&window);
    return MPI_Finalize();
}
