/*
 * On one rank, a second thread is given the handle of a request while the wait that released it has not yet
 * returned. The wait is held up in the callback of a generalised request.
 */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests cross functions
#include "check.h"

#include <pthread.h>

static int in;
static MPI_Request second;

static void *post_second(void *unused)
{
    MPI_Irecv(&in, 1, MPI_INT, 0, 2, MPI_COMM_SELF, &second);
    return unused;
}

static int let_other_thread_run(void *state)
{
    pthread_t thread;
    pthread_create(&thread, NULL, post_second, state);
    return pthread_join(thread, NULL);
}

static int query(void *state, MPI_Status *status)
{
    (void)state;
    return MPI_Status_set_cancelled(status, 0);
}

static int cancel(void *state, int complete)
{
    (void)state;
    (void)complete;
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, 0, 1, WORLD, &requests[0]);
    MPI_Request first = requests[0];
    MPI_Send(&level, 1, MPI_INT, 0, 1, WORLD);
    MPI_Grequest_start(query, let_other_thread_run, cancel, NULL, &requests[1]);
    MPI_Grequest_complete(requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    puts(second == first ? "reused" : "fresh");
    MPI_Send(&level, 1, MPI_INT, 0, 2, MPI_COMM_SELF);
    MPI_Wait(&second, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
