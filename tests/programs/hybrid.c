/* One array that all threads use. With -DWITH_MPI, ranks pass a token; argument n makes rank 0 exit with n.
 */
#include "work.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum {
    PARTS = 2,
    PART_SIZE = 4 << 20
};

int main(int argc, char **argv)
{
    int rank = 0;
#ifdef WITH_MPI
    int provided, ranks, token = 7;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    char *field = malloc((size_t)PARTS * PART_SIZE); // allocation
    CHECK(field);
#pragma omp parallel for // region
    for (int part = 0; part < PARTS; part++) {
        memset(field + (size_t)part * PART_SIZE, 1, PART_SIZE);
        sweep(field + (size_t)part * PART_SIZE, PART_SIZE, 0.15);
    }
    free(field);
#ifdef WITH_MPI
    /* The wait has samples in it, which must not get ahead of the send that the call made at its start. */
    if (rank == 0)
        compute(0.25);
    MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    printf("rank %d is done\n", rank);
    fflush(stdout);
    if (argc < 2 || rank > 0)
        return 0;
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    return (int)strtol(argv[1], NULL, 10);
}
