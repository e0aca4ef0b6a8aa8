/* A short MPI+OpenMP run, whose threads sum an array that one of them has filled. */
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

enum {
    TERMS = 4000000
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double sum = 0;
    double *terms = malloc(TERMS * sizeof *terms);
    for (long i = 0; i < TERMS; i++)
        terms[i] = (double)i;
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;) {
#pragma omp parallel for schedule(static) reduction(+ : sum)
        for (long i = 0; i < TERMS; i++)
            sum += terms[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(terms);
    return MPI_Finalize();
}
