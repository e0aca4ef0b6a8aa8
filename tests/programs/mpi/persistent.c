/* Makes a persistent send right after more calls than are recorded, and starts it when they are again. */
#include "check.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Request request;
    for (int call = 0; call < 5000000; call++)
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Send_init(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
    usleep(500000);
    MPI_Start(&request);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it is persistent
    MPI_Request_free(&request);
    return MPI_Finalize();
}
