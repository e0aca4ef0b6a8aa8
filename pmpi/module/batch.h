/** The requests of a call of the Wait and Test families. */
#ifndef NT_PMPI_MODULE_BATCH_H
#define NT_PMPI_MODULE_BATCH_H

#include "module/operations.h"

/** The requests as they were before the call, since MPI overwrites those that it releases. */
struct nt_batch {
    int count;
    uint64_t epoch;
    MPI_Request *requests;
};

/** Enough for most calls, and small enough for the stack. */
struct nt_batch_room {
    MPI_Request requests[NT_MOST_LANE_REQUESTS];
    MPI_Status statuses[NT_MOST_LANE_REQUESTS];
};

static inline int nt_request_count(const struct nt_mpi_call *call)
{
    return NT_HAS(call, count) ? (int)nt_arg_count(call) : 1;
}

/** A call of memcpy would cost a poll more than the copy does, by the registers that it takes. */
static NT_ALWAYS_INLINE void nt_requests_copy(MPI_Request *to, const MPI_Request *from, size_t count)
{
    if (count % 2)
        to[0] = from[0];
    for (size_t i = count % 2; i < count; i += 2) {
        __builtin_memcpy(to + i, from + i, 2 * sizeof(MPI_Request));
        __asm__(""); /* Keeps the compiler from making that call after all. */
    }
}

/** Before the call. Both arrays have room for all its requests. Makes the call fill in statuses. */
static NT_ALWAYS_INLINE struct nt_batch nt_batch_open(struct nt_mpi_call *call, MPI_Request *requests,
                                                      MPI_Status *spare_statuses)
{
    const struct nt_batch batch = {nt_request_count(call), nt_operation_epoch(), requests};
    nt_requests_copy(requests, nt_arg_requests(call), (size_t)batch.count);
    if (NT_HAS(call, statuses) && nt_arg_statuses(call) == MPI_STATUSES_IGNORE)
        NT_WORD(call, statuses) = (nt_word)spare_statuses;
    nt_demand_status(call, spare_statuses);
    return batch;
}

/** Whether a call that has succeeded says that nothing is complete. */
static NT_ALWAYS_INLINE bool nt_batch_is_pending(const struct nt_mpi_call *call)
{
    return NT_HAS(call, flag) ? !*nt_arg_flag(call) : NT_HAS(call, completed) && *nt_arg_completed(call) == 0;
}

/** After the call, which gave @p result: records the end of what it has completed. */
void nt_batch_close(struct nt_mpi_call *call, const struct nt_batch *batch, int result);

#endif
