/* Ranks whose threads run an inlined function within a called one, and which then pass a token round. */
#include "work.h"

#include <mpi.h>

enum {
    PARTS = 2,
    PART_LENGTH = 1 << 19,
    STEPS = 3,
    SWEEPS = 20
};

static inline __attribute__((always_inline)) void relax(volatile double *value)
{
    *value = *value / 3 + 1; // inlined
}

static __attribute__((noinline)) void relax_part(double *part)
{
    for (int i = 0; i < SWEEPS * PART_LENGTH; i++)
        relax(&part[i % PART_LENGTH]); // inlining
}

int main(int argc, char **argv)
{
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double *field = calloc((size_t)PARTS * PART_LENGTH, sizeof *field), token = 0;
    CHECK(field);
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for // region
        for (int part = 0; part < PARTS; part++)
            relax_part(field + (size_t)part * PART_LENGTH); // call
        MPI_Request requests[2];
        MPI_Irecv(&token, 1, MPI_DOUBLE, (rank + ranks - 1) % ranks, step, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(field, 1, MPI_DOUBLE, (rank + 1) % ranks, step, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    free(field);
    return MPI_Finalize();
}
