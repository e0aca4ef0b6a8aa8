/* Bad ends, each from within a parallel region after a while of work. With -DWITH_MPI, rank 0 is the culprit.
 */
#include "work.h"

#include <omp.h>
#include <signal.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static char data[2][1 << 20];

static void end_badly(const char *how)
{
    if (strcmp(how, "exit") == 0)
        exit(4);
    if (strcmp(how, "segfault") == 0)
        *(volatile int *)(size_t)omp_get_thread_num() = 0; // NOLINT(clang-analyzer-core.NullDereference)
#ifdef WITH_MPI
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 4);
#endif
    if (strcmp(how, "well") != 0)
        kill(getpid(), strcmp(how, "SIGTERM") == 0 ? SIGTERM : SIGKILL);
}

/** Arguments: how to end, and the CPU seconds of each thread until then. */
int main(int argc, char **argv)
{
    int rank = 0;
#ifdef WITH_MPI
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    CHECK(argc == 3);
    for (double left = strtod(argv[2], NULL); left > 0;) {
#pragma omp parallel num_threads(2)
        sweep(data[omp_get_thread_num()], sizeof *data, 0.01);
        left -= 0.01;
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%ld\n", now.tv_sec * 1000000000 + now.tv_nsec);
    fflush(stdout);
#pragma omp parallel num_threads(2)
    if (rank == 0 && omp_get_thread_num() == (strcmp(argv[1], "abort") != 0))
        end_badly(argv[1]);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return 0;
}
