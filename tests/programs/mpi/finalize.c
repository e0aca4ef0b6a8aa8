/* Rank 1 waits for two messages that leave rank 0 only within MPI_Finalize. */
#include "check.h"

#include <unistd.h>

enum {
    SIZE = 8 << 20
};

static char bytes[SIZE], buffer[SIZE + MPI_BSEND_OVERHEAD];

static int say_goodbye(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Send(NULL, 0, MPI_CHAR, 1, 2, WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (rank_in(WORLD) == 0) {
        int key = 0;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_goodbye, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Bsend(bytes, SIZE, MPI_CHAR, 1, 1, WORLD);
    } else {
        usleep(100000);
        MPI_Recv(bytes, SIZE, MPI_CHAR, 0, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_CHAR, 0, 2, WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
