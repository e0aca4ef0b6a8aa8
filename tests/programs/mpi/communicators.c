/* Every way to make a communicator, on 3 ranks. On each, rank 0 sends a message with a tag of its own. */
#include "check.h"

#include <dlfcn.h>

/** To the last rank; on an inter-communicator, from world rank 0 to the first of the other side. */
static void use(MPI_Comm comm, int tag)
{
    if (comm == MPI_COMM_NULL)
        return;
    int inter = 0;
    int size = 0;
    MPI_Comm_test_inter(comm, &inter);
    MPI_Comm_size(comm, &size);
    const int sends = inter ? rank_in(WORLD) == 0 : rank_in(comm) == 0;
    const int receives = inter ? rank_in(WORLD) == 2 : rank_in(comm) == size - 1;
    int value = 0;
    MPI_Sendrecv(&tag, 1, MPI_INT, sends ? (inter ? 0 : size - 1) : MPI_PROC_NULL, tag, &value, 1, MPI_INT,
                 receives ? MPI_ANY_SOURCE : MPI_PROC_NULL, tag, comm, MPI_STATUS_IGNORE);
}

static void use_and_free(MPI_Comm *comm, int tag)
{
    use(*comm, tag);
    if (*comm != MPI_COMM_NULL)
        MPI_Comm_free(comm);
}

static void copies_and_parts(int rank)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &comm);
    use_and_free(&comm, 1);
    MPI_Comm_dup(WORLD, &comm);
    use_and_free(&comm, 2);
    MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &comm);
    use_and_free(&comm, 3);
    MPI_Request request;
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it lacks idup
    use_and_free(&comm, 4);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    use_and_free(&comm, 5);
}

static void from_groups(int rank)
{
    MPI_Group all;
    MPI_Group pair;
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 2, (int[]){2, 1}, &pair);
    for (int tag = 6; tag <= 7 && rank > 0; tag++) {
        MPI_Comm_create_group(WORLD, pair, 0, &comm);
        use_and_free(&comm, tag);
    }
    MPI_Comm_create(WORLD, pair, &comm);
    use_and_free(&comm, 8);
}

static void topologies(int rank)
{
    MPI_Comm comm;
    MPI_Comm row;
    MPI_Cart_create(WORLD, 2, (int[]){1, 2}, (int[]){0, 0}, 0, &comm);
    if (comm != MPI_COMM_NULL) {
        MPI_Cart_sub(comm, (int[]){0, 1}, &row);
        use_and_free(&row, 9);
    }
    use_and_free(&comm, 10);
    MPI_Graph_create(WORLD, 3, (int[]){1, 2, 3}, (int[]){1, 2, 0}, 0, &comm);
    use_and_free(&comm, 11);
    const int one = 1;
    MPI_Dist_graph_create_adjacent(WORLD, 1, &rank, &one, 1, &rank, &one, MPI_INFO_NULL, 0, &comm);
    use_and_free(&comm, 12);
}

static void two_groups(int rank)
{
    MPI_Comm side;
    MPI_Comm bridge;
    MPI_Comm comm;
    MPI_Comm_split(WORLD, rank / 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < 2 ? 2 : 0, 0, &bridge);
    MPI_Comm_dup(bridge, &comm);
    use_and_free(&comm, 13);
    MPI_Intercomm_merge(bridge, rank < 2, &comm);
    use_and_free(&comm, 14);
    use_and_free(&bridge, 15);
}

/* Straight from the MPI library, past any wrapper. */
static void unseen(void)
{
    Dl_info library;
    CHECK(dladdr((void *)PMPI_Comm_test_inter, &library));
    int (*split)(MPI_Comm, int, int, MPI_Comm *) =
        dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "PMPI_Comm_split");
    MPI_Comm comm;
    MPI_Comm copy;
    split(WORLD, 0, -rank_in(WORLD), &comm);
    MPI_Comm_dup(comm, &copy);
    use_and_free(&comm, 16);
    use_and_free(&copy, 17);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int rank = rank_in(WORLD);
    copies_and_parts(rank);
    from_groups(rank);
    topologies(rank);
    two_groups(rank);
    unseen();
    use(MPI_COMM_SELF, 18);
    return MPI_Finalize();
}
