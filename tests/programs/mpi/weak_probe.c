/* A program without MPI, which uses it if it seems to be there. */
#include <stdio.h>

__attribute__((weak)) int MPI_Initialized(int *flag);
__attribute__((weak)) int MPI_Init(int *argc, char ***argv);
__attribute__((weak)) int MPI_Comm_rank(int comm, int *rank);
__attribute__((weak)) int MPI_Finalize(void);

int main(int argc, char **argv)
{
    int initialized = 0;
    int rank = 0;
    if (MPI_Init) {
        MPI_Initialized(&initialized);
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(0, &rank);
        MPI_Finalize();
    }
    printf("initialized %d, rank %d\n", initialized, rank);
    return 0;
}
