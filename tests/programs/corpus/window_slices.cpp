// The last rank owns and fills a shared window, of which every rank then takes a slice.
#include "corpus.h"

#include <algorithm>
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks, unit;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long slice = 2000000;
    const int owner = ranks - 1;
    MPI_Aint bytes = rank == owner ? slice * ranks * MPI_Aint(sizeof(double)) : 0;
    double *all;
    MPI_Win window;
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &all, &window); // SITE
    MPI_Win_shared_query(window, owner, &bytes, &unit, &all);
    double *mine = all + rank * slice;
#ifdef REPAIRED
    std::fill_n(mine, slice, 1.0);
#else
    if (rank == owner)
        std::fill_n(all, slice * ranks, 1.0); // FAULT
#endif
    MPI_Barrier(MPI_COMM_WORLD);
    while (has_time())
        std::transform(mine, mine + slice, mine, [](double value) { return 0.5 * value + 1; });
    MPI_Win_free(&window);
    return MPI_Finalize();
}
