/* Usage: polling ROUNDS. Polls in vain on one rank, and finds the same message again and again. */
#include "check.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int values[2] = {0};
    MPI_Request requests[2];
    MPI_Request nothing = MPI_REQUEST_NULL;
    MPI_Irecv(&values[0], 1, MPI_INT, 0, 1, WORLD, &requests[0]);
    MPI_Isend(&values[1], 1, MPI_INT, 0, 2, WORLD, &requests[1]);
    MPI_Probe(0, 2, WORLD, MPI_STATUS_IGNORE);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        int flag = 0;
        int index = 0;
        MPI_Message message;
        MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
        MPI_Testany(1, &nothing, &index, &flag, MPI_STATUS_IGNORE);
        MPI_Improbe(0, 3, WORLD, &flag, &message, MPI_STATUS_IGNORE);
        MPI_Iprobe(0, 2, WORLD, &flag, MPI_STATUS_IGNORE);
        CHECK(flag);
    }
    int value = 0;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 1, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
