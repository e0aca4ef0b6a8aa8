/* Another PMPI tool, to be preloaded: it counts the calls of MPI_Sendrecv_replace. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int calls;

int MPI_Init(int *argc, char ***argv)
{
    int (*next)(int *, char ***) = dlsym(RTLD_NEXT, "MPI_Init");
    return next(argc, argv);
}

int MPI_Sendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source,
                         int recvtag, MPI_Comm comm, MPI_Status *status)
{
    calls++;
    return PMPI_Sendrecv_replace(buf, count, datatype, dest, sendtag, source, recvtag, comm, status);
}

int MPI_Finalize(void)
{
    printf("the other tool saw %d\n", calls);
    return PMPI_Finalize();
}
