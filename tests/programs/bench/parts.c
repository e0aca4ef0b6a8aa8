/*
 * Loops that each stress one thing that a tool makes slower. Each prints the nanoseconds of one step, for
 * every slice of the run. The triad and the stencil are whole workloads, and print nothing.
 */
#include "work.h"

#include <sys/mman.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void time_slices(void (*slice)(long steps), long steps, int slices, int printing)
{
    for (int done = 0; done < slices; done++) {
        const double start = wall_seconds();
        slice(steps);
        if (printing)
            printf("slice %.3f\n", 1e9 * (wall_seconds() - start) / (double)steps);
    }
}

#ifdef WITH_MPI
static int rank;

static void half_round_trips(long steps)
{
    int token = 0;
    for (long step = 0; step < steps; step++) {
        if (step % 2 == rank)
            MPI_Send(&token, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&token, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void messages(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    time_slices(half_round_trips, 50000, 15, rank == 0);
    MPI_Finalize();
}

static MPI_Request pending[8];

/** As HPC Challenge's RandomAccess polls. */
static void fruitless_tests(long steps)
{
    int index, done;
    MPI_Status status;
    for (long step = 0; step < steps; step += 2) {
        MPI_Testany(8, pending, &index, &done, &status);
        MPI_Test(pending, &done, MPI_STATUS_IGNORE);
    }
}

static void polls(void)
{
    int tokens[8] = {0};
    MPI_Init(NULL, NULL);
    for (int i = 0; i < 8; i++)
        MPI_Irecv(&tokens[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &pending[i]);
    time_slices(fruitless_tests, 100000, 30, 1);
    for (int i = 0; i < 8; i++)
        MPI_Send(&i, 1, MPI_INT, 0, i, MPI_COMM_SELF);
    MPI_Waitall(8, pending, MPI_STATUSES_IGNORE);
    MPI_Finalize();
}

static void nothing(void)
{
    MPI_Init(NULL, NULL);
    MPI_Finalize();
}
#endif

static void empty_regions(long steps)
{
    for (long step = 0; step < steps; step++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

static void regions(void)
{
    time_slices(empty_regions, 20000, 15, 1);
}

static __attribute__((aligned(64))) void small_blocks(long steps)
{
    void *held[16] = {0};
    for (long step = 0; step < steps; step++) {
        free(held[step % 16]);
        held[step % 16] = malloc(16 + (size_t)step % 16 * 8);
        *(volatile char *)held[step % 16] = 1;
    }
    for (int i = 0; i < 16; i++)
        free(held[i]);
}

static void allocations(void)
{
    time_slices(small_blocks, 2000000, 30, 1);
}

static void fresh_pages(long steps)
{
    const size_t size = (size_t)steps * 4096;
    volatile char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && madvise((void *)pages, size, MADV_NOHUGEPAGE) == 0);
    for (size_t at = 0; at < size; at += 4096)
        pages[at] = 1;
    munmap((void *)pages, size);
}

static void faults(void)
{
    time_slices(fresh_pages, 16384, 12, 1);
}

static void multiplications(long steps)
{
    unsigned long state = 1;
    for (long step = 0; step < steps; step++)
        __asm__ volatile("imul %0, %0" : "+r"(state));
}

static void arithmetic(void)
{
    time_slices(multiplications, 20000000, 30, 1);
}

enum {
    SIDE = 3000,
    SWEEPS = 400
};
static double a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE];

static void sweep_grid(int is_stencil)
{
#pragma omp parallel for
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            a[i][j] = b[i][j] = c[i][j] = i + j;
    for (int round = 0; round < SWEEPS; round++) {
#pragma omp parallel for
        for (int i = 1; i < SIDE - 1; i++)
            for (int j = 1; j < SIDE - 1; j++)
                a[i][j] = is_stencil ? b[i - 1][j] + b[i + 1][j] + b[i][j - 1] + b[i][j + 1]
                                     : b[i][j] + 3 * c[i][j];
        __asm__ volatile("" ::"r"(a) : "memory");
    }
}

static void triad(void)
{
    sweep_grid(0);
}

static void stencil(void)
{
    sweep_grid(1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
#ifdef WITH_MPI
        CASE(messages), CASE(polls),       CASE(nothing),
#endif
        CASE(regions),  CASE(allocations), CASE(faults),  CASE(arithmetic), CASE(triad), CASE(stencil), {0}};
    return run_case(cases, argc, argv);
}
