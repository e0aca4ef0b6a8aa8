/* The calls that take existing requests: Start, Cancel, Request_free, and the Wait and Test families. */
#include "module/batch.h"

void nt_observe_start(struct nt_mpi_call *call)
{
    for (int i = 0; i < nt_request_count(call); i++)
        nt_operation_restart(call, nt_arg_requests(call)[i]);
}

/* Beforehand, since another thread may be waiting for the request. Its status will tell the outcome. */
int nt_perform_cancel(struct nt_mpi_call *call)
{
    if (nt_arg_requests(call))
        nt_operation_mark_cancelling(*nt_arg_requests(call));
    return nt_mpi_forward(call);
}

int nt_perform_request_free(struct nt_mpi_call *call)
{
    if (!nt_arg_requests(call))
        return nt_mpi_forward(call);
    const uint64_t request = NT_KEY(*nt_arg_requests(call));
    const uint64_t epoch = nt_operation_epoch();
    const int result = nt_mpi_forward(call);
    if (result == MPI_SUCCESS) {
        const struct nt_operation operation = nt_operation_end(NT_HANDLE_REQUEST, request, epoch, true);
        nt_operation_record_end(call, &operation, NULL);
    }
    return result;
}

/** @p status is NULL if the request failed. */
static void end_request(struct nt_mpi_call *call, const struct nt_batch *batch, int index,
                        const MPI_Status *status)
{
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses track of the copying loop
    if (index < 0 || index >= batch->count || batch->requests[index] == nt_mpi.request_null)
        return;
    const bool released = nt_arg_requests(call)[index] == nt_mpi.request_null;
    const struct nt_operation operation =
        nt_operation_end(NT_HANDLE_REQUEST, NT_KEY(batch->requests[index]), batch->epoch, released);
    nt_operation_record_end(call, &operation, status);
}

/** With @p some_failed, each status says how its request fared. */
static void end_reported(struct nt_mpi_call *call, const struct nt_batch *batch, bool some_failed)
{
    if (!some_failed && nt_batch_is_pending(call))
        return;
    const MPI_Status *statuses = NT_HAS(call, statuses) ? nt_arg_statuses(call) : nt_arg_status(call);
    const int *indices = NT_HAS(call, index) ? nt_arg_index(call) : nt_arg_indices(call);
    int reported = NT_HAS(call, statuses) ? batch->count : 1;
    if (NT_HAS(call, completed))
        reported = *nt_arg_completed(call) == MPI_UNDEFINED ? 0 : *nt_arg_completed(call);
    for (int i = 0; i < reported; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): MPI got the address as a word
        const int error = some_failed ? statuses[i].MPI_ERROR : MPI_SUCCESS;
        if (error != MPI_ERR_PENDING)
            end_request(call, batch, indices ? indices[i] : i, error ? NULL : &statuses[i]);
    }
}

/* No other output of a failed call can be trusted. */
static void end_released(struct nt_mpi_call *call, const struct nt_batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        if (nt_arg_requests(call)[i] == nt_mpi.request_null)
            end_request(call, batch, i, NULL);
    }
}

void nt_batch_close(struct nt_mpi_call *call, const struct nt_batch *batch, int result)
{
    if (result == MPI_SUCCESS)
        end_reported(call, batch, false);
    else if (NT_HAS(call, statuses) && nt_mpi_error_class(result) == MPI_ERR_IN_STATUS)
        end_reported(call, batch, true);
    else
        end_released(call, batch);
}

static int complete(struct nt_mpi_call *call, MPI_Request *requests, MPI_Status *statuses)
{
    const struct nt_batch batch = nt_batch_open(call, requests, statuses);
    const int result = nt_mpi_forward(call);
    nt_batch_close(call, &batch, result);
    return result;
}

int nt_perform_completion(struct nt_mpi_call *call)
{
    const int count = nt_request_count(call);
    struct nt_batch_room room;
    if (count <= 0 || !nt_arg_requests(call))
        return nt_mpi_forward(call);
    if ((size_t)count <= NT_COUNT_OF(room.requests))
        return complete(call, room.requests, room.statuses);
    MPI_Status *statuses = nt_resize(NULL, (size_t)count, sizeof(MPI_Status) + sizeof(MPI_Request));
    if (!statuses) {
        nt_runtime.transfer_missed();
        return nt_mpi_forward(call);
    }
    const int result = complete(call, (MPI_Request *)(statuses + count), statuses);
    nt_free(statuses);
    return result;
}
