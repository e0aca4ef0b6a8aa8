/* Two shared windows, of which each rank uses its own piece. Rank 0 fills all of the first. */
#include <mpi.h>
#include <string.h>
#include <time.h>

enum {
    PIECE = 24 << 20
};

__attribute__((noinline)) static void use(volatile char *piece)
{
    for (const clock_t start = clock(); clock() < start + CLOCKS_PER_SEC / 4;)
        for (size_t i = 0; i < PIECE; i += 64)
            piece[i]++;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char *foreign, *own;
    MPI_Win windows[2];
    MPI_Win_allocate_shared(PIECE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &foreign, &windows[0]); // by rank 0
    MPI_Win_allocate_shared(PIECE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &windows[1]);     // by its user
    if (rank == 0)
        memset(foreign, 1, (size_t)ranks * PIECE);
    memset(own, 1, PIECE);
    MPI_Barrier(MPI_COMM_WORLD);
    use(foreign);
    use(own);
    MPI_Win_free(&windows[1]);
    MPI_Win_free(&windows[0]);
    MPI_Finalize();
    return 0;
}
