/*
 * Heat diffusion on a plate: MPI ranks own bands of rows, and OpenMP threads share each band.
 *
 * It has the commonest NUMA mistake. One thread initialises `conductivity`, so Linux puts all its pages on
 * that thread's node, and the threads on other nodes read it from afar in every step. The two temperature
 * grids are initialised by the threads that use them.
 *
 *     mpicc -O2 -g -fopenmp stencil.c -o stencil
 *     mpirun -np 2 numatrace run -o trace -- ./stencil
 *     numatrace report trace --by object
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 2000, /* Of each rank, between two halo rows. */
    COLUMNS = 2000,
    STEPS = 100
};

typedef double row[COLUMNS];

static void initialise_conductivity(row *conductivity)
{
    for (int i = 0; i < ROWS + 2; i++)
        for (int j = 0; j < COLUMNS; j++)
            conductivity[i][j] = 0.1 + 0.01 * ((i + j) % 10);
}

static void initialise_temperature(row *temperature)
{
#pragma omp parallel for schedule(static)
    for (int i = 0; i < ROWS + 2; i++)
        for (int j = 0; j < COLUMNS; j++)
            temperature[i][j] = j == 0 ? 100 : 20;
}

static void exchange_halos(row *temperature, int rank, int ranks)
{
    const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(temperature[1], COLUMNS, MPI_DOUBLE, above, 0, temperature[ROWS + 1], COLUMNS, MPI_DOUBLE,
                 below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(temperature[ROWS], COLUMNS, MPI_DOUBLE, below, 1, temperature[0], COLUMNS, MPI_DOUBLE, above,
                 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void diffuse(row *from, row *conductivity, row *to)
{
#pragma omp parallel for schedule(static)
    for (int i = 1; i <= ROWS; i++) {
        for (int j = 1; j < COLUMNS - 1; j++) {
            const double neighbours = from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1];
            to[i][j] = from[i][j] + conductivity[i][j] * (neighbours - 4 * from[i][j]);
        }
    }
}

static double mean_temperature(row *temperature, int ranks)
{
    double sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (int i = 1; i <= ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            sum += temperature[i][j];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum / ROWS / COLUMNS / ranks;
}

int main(int argc, char **argv)
{
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    row *conductivity = malloc((ROWS + 2) * sizeof(row));
    row *temperature = malloc((ROWS + 2) * sizeof(row));
    row *scratch = malloc((ROWS + 2) * sizeof(row));
    if (!conductivity || !temperature || !scratch) {
        perror("stencil");
        exit(EXIT_FAILURE);
    }
    initialise_conductivity(conductivity);
    initialise_temperature(temperature);
    initialise_temperature(scratch);

    for (int step = 0; step < STEPS; step += 2) {
        exchange_halos(temperature, rank, ranks);
        diffuse(temperature, conductivity, scratch);
        exchange_halos(scratch, rank, ranks);
        diffuse(scratch, conductivity, temperature);
    }
    const double mean = mean_temperature(temperature, ranks);
    if (rank == 0)
        printf("mean temperature after %d steps: %.4f\n", STEPS, mean);

    free(scratch);
    free(temperature);
    free(conductivity);
    MPI_Finalize();
    return 0;
}
