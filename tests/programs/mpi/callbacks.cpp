// Callbacks that call MPI or throw from within an MPI call, and MPI's own calls for file access. For 2 ranks.
#define OMPI_SKIP_MPICXX
#include "check.h"

#include <stdexcept>

// NOLINTNEXTLINE(cert-dcl50-cpp, readability-non-const-parameter): the type is MPI's
static void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("MPI failed");
}

static int free_inner(MPI_Comm, int, void *inner, void *)
{
    return MPI_Comm_free(static_cast<MPI_Comm *>(inner));
}

static bool send_to_nobody()
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    try {
        MPI_Send(nullptr, 0, MPI_INT, 7, 0, WORLD);
    } catch (const std::runtime_error &) {
        return true;
    }
    return false;
}

static void free_from_a_callback()
{
    MPI_Comm outer;
    MPI_Comm inner;
    int key = 0;
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(WORLD, &inner);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, nullptr);
    MPI_Comm_set_attr(outer, key, &inner);
    MPI_Comm_free(&outer);
    CHECK(inner == MPI_COMM_NULL);
}

static void write_file(int rank)
{
    MPI_File file;
    MPI_File_open(WORLD, "ranks", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    const char digit = static_cast<char>('0' + rank);
    MPI_File_write_at_all(file, rank, &digit, 1, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(WORLD);
    CHECK(send_to_nobody());
    free_from_a_callback();
    write_file(rank);
    MPI_Sendrecv_replace(&rank, 1, MPI_INT, 1 - rank, 1, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
