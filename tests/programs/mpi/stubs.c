/* A library with an MPI of its own, of no known ABI, as serial builds of MPI programs have. */
#include <stdio.h>

int MPI_Init(const int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Comm_rank(short comm, int *rank)
{
    *rank = comm;
    return 0;
}

int MPI_Sendrecv(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l)
{
    return printf("stubs got %d %d %d %d %d %d %d %d %d %d %d %d\n", a, b, c, d, e, f, g, h, i, j, k, l);
}

int MPI_Finalize(void)
{
    return 0;
}

void use_stubs(void)
{
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(42, &rank);
    const int printed = MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    MPI_Finalize();
    printf("rank %d, result %d\n", rank, printed);
    fflush(stdout);
}
