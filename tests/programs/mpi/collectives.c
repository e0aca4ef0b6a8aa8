/* Every collective on 3 ranks, blocking and then non-blocking. Insignificant arguments are invalid. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know all non-blocking calls
#include "check.h"

#define NO_TYPE MPI_DATATYPE_NULL
#define BOTH(blocking, nonblocking, ...)       \
    do {                                       \
        MPI_Request request;                   \
        blocking(__VA_ARGS__);                 \
        nonblocking(__VA_ARGS__, &request);    \
        MPI_Wait(&request, MPI_STATUS_IGNORE); \
    } while (0)

static int out[64];
static int in[64];
static const int counts[] = {1, 2, 3};
static const int offsets[] = {0, 16, 32};

/* The root is rank 1. */
static void rooted(int rank)
{
    BOTH(MPI_Bcast, MPI_Ibcast, out, 5, MPI_INT, 1, WORLD);
    BOTH(MPI_Reduce, MPI_Ireduce, out, in, 3, MPI_INT, MPI_SUM, 1, WORLD);
    if (rank == 1) {
        BOTH(MPI_Gather, MPI_Igather, out, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD);
        BOTH(MPI_Gatherv, MPI_Igatherv, MPI_IN_PLACE, 9, NO_TYPE, in, counts, offsets, MPI_INT, 1, WORLD);
        BOTH(MPI_Scatter, MPI_Iscatter, out, 2, MPI_INT, MPI_IN_PLACE, 9, NO_TYPE, 1, WORLD);
        BOTH(MPI_Scatterv, MPI_Iscatterv, out, counts, offsets, MPI_INT, in, 2, MPI_INT, 1, WORLD);
    } else {
        BOTH(MPI_Gather, MPI_Igather, out, 2, MPI_INT, NULL, 9, NO_TYPE, 1, WORLD);
        BOTH(MPI_Gatherv, MPI_Igatherv, out, counts[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, 1, WORLD);
        BOTH(MPI_Scatter, MPI_Iscatter, NULL, 9, NO_TYPE, in, 2, MPI_INT, 1, WORLD);
        BOTH(MPI_Scatterv, MPI_Iscatterv, NULL, NULL, NULL, NO_TYPE, in, counts[rank], MPI_INT, 1, WORLD);
    }
}

static void unrooted(int rank)
{
    const int own_counts[] = {counts[rank], counts[rank], counts[rank]};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    BOTH(MPI_Barrier, MPI_Ibarrier, WORLD);
    BOTH(MPI_Allgather, MPI_Iallgather, MPI_IN_PLACE, 9, NO_TYPE, in, 2, MPI_INT, WORLD);
    BOTH(MPI_Allgatherv, MPI_Iallgatherv, out, counts[rank], MPI_INT, in, counts, offsets, MPI_INT, WORLD);
    BOTH(MPI_Alltoall, MPI_Ialltoall, MPI_IN_PLACE, 9, NO_TYPE, in, 2, MPI_INT, WORLD);
    BOTH(MPI_Alltoallv, MPI_Ialltoallv, out, counts, offsets, MPI_INT, in, own_counts, offsets, MPI_INT,
         WORLD);
    BOTH(MPI_Alltoallw, MPI_Ialltoallw, out, counts, offsets, types, in, own_counts, offsets, own_types,
         WORLD);
    BOTH(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, WORLD);
    BOTH(MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    BOTH(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    BOTH(MPI_Scan, MPI_Iscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    BOTH(MPI_Exscan, MPI_Iexscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
}

/* From rank 2 to rank 0, which shares its group with the idle rank 1. */
static void between_groups(int rank)
{
    MPI_Comm side;
    MPI_Comm bridge;
    MPI_Comm_split(WORLD, rank / 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < 2 ? 2 : 0, 0, &bridge);
    if (rank == 0)
        MPI_Gather(NULL, 9, NO_TYPE, in, 7, MPI_INT, MPI_ROOT, bridge);
    else if (rank == 1)
        MPI_Gather(NULL, 9, NO_TYPE, NULL, 9, NO_TYPE, MPI_PROC_NULL, bridge);
    else
        MPI_Gather(out, 7, MPI_INT, NULL, 9, NO_TYPE, 0, bridge);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rooted(rank_in(WORLD));
    unrooted(rank_in(WORLD));
    between_groups(rank_in(WORLD));
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
