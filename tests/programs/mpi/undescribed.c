/* Usage: undescribed HOW. Communicates with itself in a way that the trace cannot tell in full, or aborts. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests are abandoned on purpose
#include "check.h"

#include <string.h>

static int out[2];
static int in[2];

static void truncate_message(void)
{
    MPI_Request requests[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Isend(out, 2, MPI_INT, 0, 0, WORLD, &requests[0]);
    MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &requests[1]);
    CHECK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) == MPI_ERR_IN_STATUS);
}

static void abandon_receive(void)
{
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Ssend(out, 1, MPI_INT, 0, 0, WORLD);
}

static void ask_neighbors(void)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){1}, (int[]){0}, 0, &line);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "truncated") == 0)
        truncate_message();
    else if (strcmp(argv[1], "abandoned") == 0)
        abandon_receive();
    else if (strcmp(argv[1], "neighbors") == 0)
        ask_neighbors();
    else
        MPI_Abort(WORLD, 5);
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
