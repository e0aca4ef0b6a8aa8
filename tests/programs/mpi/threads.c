/* Threads that exchange messages at once, so that request and communicator handles pass among them. */
#include "check.h"

#include <pthread.h>
#include <sched.h>

enum {
    THREADS = 4,
    COMMUNICATORS = 4,
    ROUNDS = 50
};

static struct worker {
    pthread_t thread;
    MPI_Comm parent;
    int tag; /**< Also the number of ints in its messages. */
} workers[THREADS];

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Testall
static void exchange(MPI_Comm comm, int tag)
{
    int out[THREADS] = {0};
    int in[THREADS];
    MPI_Request requests[2];
    MPI_Irecv(in, THREADS, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
    MPI_Isend(out, tag, MPI_INT, 1 - rank_in(comm), tag, comm, &requests[1]);
    for (int done = 0; !done; sched_yield())
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void *work(void *argument)
{
    const struct worker *worker = argument;
    for (int i = 0; i < COMMUNICATORS; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(worker->parent, &comm);
        for (int round = 0; round < ROUNDS; round++)
            exchange(comm, worker->tag);
        MPI_Comm_free(&comm);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) {
        workers[i].tag = i + 1;
        MPI_Comm_dup(WORLD, &workers[i].parent);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    return MPI_Finalize();
}
