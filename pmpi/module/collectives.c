/*
 * A collective's `sent` and `received` are the bytes of the rank's send and receive buffers, as far as they
 * are significant on it. With MPI_IN_PLACE they are what they would be with two buffers.
 */
#include "module/collectives.h"

#include "module/communicators.h"
#include "module/operations.h"

/** A buffer with a block for each peer. The arrays, where the call has them, overrule the single values. */
struct buffer {
    MPI_Count count;
    const int *counts;
    MPI_Datatype type;
    const MPI_Datatype *types;
};

/** The part that this rank plays. */
struct part {
    struct nt_communicator comm;
    struct buffer send;
    struct buffer receive;
    int peers;
    bool in_place;
    bool is_root;   /**< True for all where there is no root. */
    bool is_member; /**< It has a block of its own: false in the root's group of an inter-communicator. */
};

struct volume {
    uint64_t sent;
    uint64_t received;
};

static uint64_t block(const struct buffer *buffer, int peer)
{
    return nt_mpi_bytes(buffer->counts ? buffer->counts[peer] : buffer->count,
                        buffer->types ? buffer->types[peer] : buffer->type);
}

static uint64_t all_blocks(const struct buffer *buffer, int peers)
{
    if (!buffer->counts)
        return block(buffer, 0) * (uint64_t)peers;
    uint64_t bytes = 0;
    MPI_Count elements = 0;
    for (int peer = 0; peer < peers; peer++) {
        if (buffer->types)
            bytes += block(buffer, peer);
        else
            elements += buffer->counts[peer];
    }
    return bytes + nt_mpi_bytes(elements, buffer->type);
}

/** For a gather. A scatter is the same with the buffers swapped. */
static struct volume gathered(const struct part *part, const struct buffer *own, const struct buffer *whole)
{
    struct volume volume = {0};
    if (part->is_member)
        volume.sent = part->in_place && part->is_root ? block(whole, part->comm.rank) : block(own, 0);
    if (part->is_root)
        volume.received = all_blocks(whole, part->peers);
    return volume;
}

static struct volume reversed(struct volume volume)
{
    return (struct volume){.sent = volume.received, .received = volume.sent};
}

/** For the calls that have one count and one type. */
static struct volume uniform(const struct part *part, bool sends, bool receives)
{
    const uint64_t bytes = sends || receives ? block(&part->send, 0) : 0;
    return (struct volume){.sent = sends ? bytes : 0, .received = receives ? bytes : 0};
}

static struct volume volume_of(enum nt_collective operation, const struct part *part)
{
    switch (operation) {
    case NT_COLLECTIVE_BCAST:
        return uniform(part, part->is_root, part->is_member && !part->is_root);
    case NT_COLLECTIVE_REDUCE:
    case NT_COLLECTIVE_ALLREDUCE:
    case NT_COLLECTIVE_SCAN:
        return uniform(part, part->is_member, part->is_root);
    case NT_COLLECTIVE_EXSCAN:
        return uniform(part, true, part->comm.rank > 0);
    case NT_COLLECTIVE_GATHER:
    case NT_COLLECTIVE_GATHERV:
    case NT_COLLECTIVE_ALLGATHER:
    case NT_COLLECTIVE_ALLGATHERV:
        return gathered(part, &part->send, &part->receive);
    case NT_COLLECTIVE_SCATTER:
    case NT_COLLECTIVE_SCATTERV:
        return reversed(gathered(part, &part->receive, &part->send));
    case NT_COLLECTIVE_ALLTOALL:
    case NT_COLLECTIVE_ALLTOALLV:
    case NT_COLLECTIVE_ALLTOALLW:
        return (struct volume){all_blocks(part->in_place ? &part->receive : &part->send, part->peers),
                               all_blocks(&part->receive, part->peers)};
    case NT_COLLECTIVE_REDUCE_SCATTER:
    case NT_COLLECTIVE_REDUCE_SCATTER_BLOCK:
        return (struct volume){all_blocks(&part->send, part->comm.size), block(&part->send, part->comm.rank)};
    default:
        return (struct volume){0};
    }
}

static struct part part_in(const struct nt_mpi_call *call)
{
    const struct nt_communicator comm = nt_communicator_of(nt_arg_comm(call));
    const bool inter = comm.remote_size > 0;
    const bool rooted = NT_HAS(call, root);
    const int root = nt_arg_root(call);
    return (struct part){
        .comm = comm,
        .send = {nt_arg_count(call), nt_arg_counts(call), nt_arg_type(call), nt_arg_types(call)},
        .receive = {nt_arg_receive_count(call), nt_arg_receive_counts(call), nt_arg_receive_type(call),
                    nt_arg_receive_types(call)},
        .peers = inter ? comm.remote_size : comm.size,
        .in_place = nt_arg_in_place(call) == MPI_IN_PLACE,
        .is_root = !rooted || root == (inter ? MPI_ROOT : comm.rank),
        .is_member = !rooted || (root != MPI_ROOT && root != MPI_PROC_NULL),
    };
}

static int32_t root_of(const struct nt_mpi_call *call)
{
    if (!NT_HAS(call, root))
        return NT_PEER_NONE;
    const int root = nt_arg_root(call);
    if (root == MPI_ROOT)
        return NT_PEER_SELF;
    return root == MPI_PROC_NULL ? NT_PEER_THIS_GROUP : root;
}

static void record(struct nt_mpi_call *call, enum nt_collective operation, uint32_t group,
                   struct volume volume)
{
    struct nt_operation collective = {.kind = NT_OPERATION_COLLECTIVE,
                                      .transfer = {.kind = NT_TRANSFER_COLLECTIVE_END,
                                                   .operation = (uint16_t)operation,
                                                   .group = group,
                                                   .peer = root_of(call),
                                                   .sent = volume.sent,
                                                   .received = volume.received}};
    if (nt_operation_add_request(call, &collective))
        return;
    nt_mpi_record(call, &(struct nt_transfer){.kind = NT_TRANSFER_COLLECTIVE_BEGIN});
    nt_mpi_record(call, &collective.transfer);
}

void nt_observe_collective(struct nt_mpi_call *call)
{
    const struct part part = part_in(call);
    /* Without memory for the communicator, the lengths of the arrays are not known. */
    if (part.comm.size > 0)
        record(call, call->type->operation, part.comm.group, volume_of(call->type->operation, &part));
}

void nt_record_handle_collective(struct nt_mpi_call *call, enum nt_collective operation, uint32_t group)
{
    record(call, operation, group, (struct volume){0});
}
