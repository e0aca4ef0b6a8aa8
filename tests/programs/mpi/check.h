/** What the MPI test programs share. */
#ifndef CHECK_H
#define CHECK_H

#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD

/** The programs check what MPI gives them, since the tracer replaces some of their arguments. */
#define CHECK(condition) check((condition), #condition, __LINE__)

static inline void check(int holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s is false\n", line, condition);
    MPI_Abort(WORLD, 1);
}

static inline int rank_in(MPI_Comm comm)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

#endif
