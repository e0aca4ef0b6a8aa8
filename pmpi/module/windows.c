/* Windows, one-sided access, and the memory that MPI hands out. */
#include "base/map.h"
#include "module/communicators.h"
#include "module/operations.h"

#include <unistd.h>

struct window {
    uint32_t group;
    int block_count;
    const void *blocks[]; /**< The memory that goes with it. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct nt_map by_handle; /* To a struct window. */

void nt_observe_allocation(struct nt_mpi_call *call)
{
    if (nt_arg_size(call) > 0)
        nt_runtime.allocated(*nt_arg_new_base(call), (size_t)nt_arg_size(call), NT_ALLOCATOR_MPI);
}

int nt_perform_release(struct nt_mpi_call *call)
{
    nt_runtime.releasing(nt_arg_base(call));
    return nt_mpi_forward(call);
}

static void add_block(struct window *window, const void *base, MPI_Aint size, enum nt_allocator allocator)
{
    if (!base || size <= 0)
        return;
    nt_runtime.allocated(base, (size_t)size, allocator);
    window->blocks[window->block_count++] = base;
}

/** Pieces that follow each other make one block, so that an offset means the same page in every rank. */
static void add_shared_blocks(struct window *window, MPI_Win handle, int ranks)
{
    const uintptr_t padding = (uintptr_t)getpagesize();
    uintptr_t start = 0, end = 0;
    for (int rank = 0; rank < ranks; rank++) {
        MPI_Aint size = 0;
        int unit = 0;
        void *base = NULL;
        if (nt_mpi.Win_shared_query(handle, rank, &size, &unit, &base) != MPI_SUCCESS || !base || size <= 0)
            continue;
        if ((uintptr_t)base - end >= padding) {
            add_block(window, (void *)start, (MPI_Aint)(end - start), NT_ALLOCATOR_MPI_SHARED_WINDOW);
            start = (uintptr_t)base;
        }
        end = (uintptr_t)base + (uintptr_t)size;
    }
    add_block(window, (void *)start, (MPI_Aint)(end - start), NT_ALLOCATOR_MPI_SHARED_WINDOW);
}

/** Takes over @p window. */
static void remember(MPI_Win handle, struct window *window)
{
    nt_mpi_lock(&lock);
    uint64_t *slot = nt_map_insert(&by_handle, NT_KEY(handle));
    nt_free(slot ? (void *)*slot : window);
    if (slot)
        *slot = (uintptr_t)window;
    nt_mpi_unlock(&lock);
}

/** The caller's from now on; NULL if it is not known. */
static struct window *take(MPI_Win handle)
{
    nt_mpi_lock(&lock);
    const uint64_t *slot = nt_map_find(&by_handle, NT_KEY(handle));
    struct window *window = slot ? (struct window *)*slot : NULL;
    nt_map_remove(&by_handle, NT_KEY(handle));
    nt_mpi_unlock(&lock);
    return window;
}

static uint32_t group_of(MPI_Win handle)
{
    nt_mpi_lock(&lock);
    const uint64_t *slot = nt_map_find(&by_handle, NT_KEY(handle));
    const uint32_t group = slot ? ((const struct window *)*slot)->group : 0;
    nt_mpi_unlock(&lock);
    return group;
}

void nt_observe_window(struct nt_mpi_call *call)
{
    const struct nt_communicator comm = nt_communicator_of(nt_arg_comm(call));
    const struct nt_group_definition definition = {.kind = NT_GROUP_WINDOW,
                                                   .identity = nt_communicator_next_child(&comm),
                                                   .name = call->type->region.name,
                                                   .parent = comm.group};
    const bool shared = call->type->action == NT_ACTION_SHARE_WINDOW;
    struct window *window = nt_alloc(1, sizeof *window + (shared ? (size_t)comm.size : 1) * sizeof(void *));
    if (!window)
        return;
    window->group = nt_runtime.define_group(&definition);
    nt_mpi_record(call, &(struct nt_transfer){.kind = NT_TRANSFER_WINDOW_CREATE, .group = window->group});
    if (shared)
        add_shared_blocks(window, *nt_arg_new_window(call), comm.size);
    else if (NT_HAS(call, new_base))
        add_block(window, *nt_arg_new_base(call), nt_arg_size(call), NT_ALLOCATOR_MPI_WINDOW);
    remember(*nt_arg_new_window(call), window);
}

int nt_perform_window_free(struct nt_mpi_call *call)
{
    struct window *window = nt_arg_old_window(call) ? take(*nt_arg_old_window(call)) : NULL;
    if (!window)
        return nt_mpi_forward(call);
    while (window->block_count > 0)
        nt_runtime.releasing(window->blocks[--window->block_count]);
    const int result = nt_mpi_forward(call);
    if (result != MPI_SUCCESS) {
        remember(*nt_arg_old_window(call), window);
        return result;
    }
    nt_mpi_record(call, &(struct nt_transfer){.kind = NT_TRANSFER_WINDOW_DESTROY, .group = window->group});
    nt_free(window);
    return result;
}

static struct nt_transfer describe_access(const struct nt_mpi_call *call)
{
    /* With MPI_NO_OP, the arguments that describe the origin's buffer are ignored. */
    const bool sends = !NT_HAS(call, op) || nt_arg_op(call) != nt_mpi.no_op;
    struct nt_transfer transfer = {.kind = NT_TRANSFER_ACCUMULATE, .peer = nt_arg_destination(call)};
    if (call->type->action == NT_ACTION_ATOMIC) {
        transfer.received = nt_mpi_bytes(1, nt_arg_type(call));
        transfer.sent = sends ? transfer.received : 0;
        return transfer;
    }
    if (call->type->action != NT_ACTION_ACCUMULATE)
        transfer.kind = call->type->action == NT_ACTION_PUT ? NT_TRANSFER_PUT : NT_TRANSFER_GET;
    transfer.sent = sends ? nt_mpi_bytes(nt_arg_count(call), nt_arg_type(call)) : 0;
    transfer.received = nt_mpi_bytes(nt_arg_receive_count(call), nt_arg_receive_type(call));
    return transfer;
}

void nt_observe_access(struct nt_mpi_call *call)
{
    nt_operation_add_request(call, &(struct nt_operation){.kind = NT_OPERATION_SILENT});
    if (nt_arg_destination(call) == MPI_PROC_NULL)
        return;
    struct nt_transfer transfer = describe_access(call);
    transfer.group = group_of(nt_arg_window(call));
    if (transfer.group)
        nt_mpi_record(call, &transfer);
    else
        nt_runtime.transfer_missed();
}
