/* Each kind of window, access and synchronisation, and MPI's memory, between 2 ranks that do the same. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know one-sided requests
#include "check.h"

#include <time.h>

enum {
    BYTES = 8 << 20
};

static int other;
static int out[16];
static int in[16];

/** Misses the cache for long enough to be sampled. */
static void work_on(const volatile char *memory)
{
    const clock_t end = clock() + CLOCKS_PER_SEC / 10;
    for (unsigned at = 1; clock() < end;) {
        for (int i = 0; i < 100000; i++)
            at = (at * 1664525U + 1013904223U + (unsigned)memory[at]) % BYTES;
    }
}

static void with_fences(void)
{
    static int exposed[16];
    MPI_Win window;
    MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    MPI_Put(out, 9, MPI_INT, MPI_PROC_NULL, 0, 9, MPI_INT, window);
    MPI_Get(in, 2, MPI_INT, other, 2, 2, MPI_INT, window);
    MPI_Accumulate(out, 3, MPI_INT, other, 4, 3, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

    MPI_Group all;
    MPI_Group partner;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &other, &partner);
    MPI_Win_post(partner, 0, window);
    MPI_Win_start(partner, 0, window);
    MPI_Win_complete(window);
    for (int done = 0; !done;)
        MPI_Win_test(window, &done);
    MPI_Win_free(&window);
}

static void with_locks(void)
{
    char *memory = NULL;
    MPI_Win window;
    MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, WORLD, &memory, &window); /* allocated window */
    work_on(memory);
    MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window);
    MPI_Get_accumulate(NULL, 9, MPI_DATATYPE_NULL, in, 4, MPI_INT, other, 0, 4, MPI_INT, MPI_NO_OP, window);
    MPI_Fetch_and_op(out, &in[5], MPI_INT, other, 0, MPI_SUM, window);
    MPI_Win_flush(other, window);
    MPI_Request request;
    MPI_Rput(out, 5, MPI_INT, other, 64, 5, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(other, window);
    MPI_Win_free(&window);
}

static void in_the_other_ranks_piece(void)
{
    char *memory = NULL;
    MPI_Win window;
    MPI_Win_allocate_shared(BYTES, 1, MPI_INFO_NULL, WORLD, &memory, &window); /* shared window */
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_shared_query(window, other, &size, &unit, &memory);
    work_on(memory);
    MPI_Win_free(&window);
}

static void attached(void)
{
    char *memory = NULL;
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &memory); /* plain memory */
    work_on(memory);
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, memory, BYTES);
    MPI_Win_detach(window, memory);
    MPI_Win_free(&window);
    MPI_Free_mem(memory);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    other = 1 - rank_in(WORLD);
    with_fences();
    with_locks();
    in_the_other_ranks_piece();
    attached();
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
