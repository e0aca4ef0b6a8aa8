#include "module/operations.h"

#include "base/map.h"
#include "base/vec.h"

#include <stdatomic.h>

/** Links are 1 + an index into `entries`, and 0 ends a list. */
struct entry {
    struct nt_operation operation;
    uint64_t epoch;
    uint64_t older; /**< Under the same handle; or, for a free entry, the next free one. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct nt_map newest[NT_HANDLE_KINDS];
static NT_VEC(struct entry) entries;
static uint64_t first_free;
_Atomic uint64_t nt_last_serial; /* Written with the lock held. */

static const struct {
    enum nt_transfer_kind start;
    enum nt_transfer_kind end;
} transfer_kinds[] = {
    [NT_OPERATION_SEND] = {NT_TRANSFER_SEND_START, NT_TRANSFER_SEND_COMPLETE},
    [NT_OPERATION_RECEIVE] = {NT_TRANSFER_RECEIVE_START, NT_TRANSFER_RECEIVE_COMPLETE},
    [NT_OPERATION_COLLECTIVE] = {NT_TRANSFER_COLLECTIVE_START, NT_TRANSFER_COLLECTIVE_COMPLETE},
};

static uint64_t next_serial(void)
{
    const uint64_t serial = nt_operation_epoch() + 1;
    atomic_store_explicit(&nt_last_serial, serial, memory_order_release);
    return serial;
}

static struct entry *entry_at(uint64_t link)
{
    return &entries.items[link - 1];
}

static bool push(struct nt_map *map, uint64_t handle, const struct nt_operation *operation, uint64_t epoch)
{
    if (!first_free && NT_VEC_PUSH(&entries))
        first_free = entries.count;
    uint64_t *top = first_free ? nt_map_insert(map, handle) : NULL;
    if (!top)
        return false;
    const uint64_t link = first_free;
    first_free = entry_at(link)->older;
    *entry_at(link) = (struct entry){.operation = *operation, .epoch = epoch, .older = *top};
    *top = link;
    return true;
}

static void unlink_entry(uint64_t *link)
{
    const uint64_t freed = *link;
    *link = entry_at(freed)->older;
    entry_at(freed)->older = first_free;
    first_free = freed;
}

/** For a handle that the caller still holds. */
static struct nt_operation *held_request(MPI_Request request)
{
    const uint64_t *top = nt_map_find(&newest[NT_HANDLE_REQUEST], NT_KEY(request));
    return top ? &entry_at(*top)->operation : NULL;
}

static void record_start(struct nt_mpi_call *call, const struct nt_operation *operation)
{
    if (operation->kind == NT_OPERATION_SILENT)
        return;
    struct nt_transfer transfer = operation->transfer;
    transfer.kind = (uint16_t)transfer_kinds[operation->kind].start;
    nt_mpi_record(call, &transfer);
}

void nt_operation_add(struct nt_mpi_call *call, enum nt_handle_kind kind, uint64_t handle,
                      struct nt_operation *operation)
{
    const bool starts = operation->active && !operation->transfer.request;
    nt_mpi_lock(&lock);
    const uint64_t serial = next_serial();
    if (starts)
        operation->transfer.request = serial;
    const bool added = push(&newest[kind], handle, operation, serial);
    nt_mpi_unlock(&lock);
    if (!added)
        nt_runtime.transfer_missed();
    else if (starts)
        record_start(call, operation);
}

bool nt_operation_add_request(struct nt_mpi_call *call, struct nt_operation *operation)
{
    operation->persistent = NT_HAS(call, persistent);
    operation->active = !operation->persistent;
    const MPI_Request *request = operation->persistent ? nt_arg_persistent(call) : nt_arg_request(call);
    if (request)
        nt_operation_add(call, NT_HANDLE_REQUEST, NT_KEY(*request), operation);
    return request != NULL;
}

void nt_operation_restart(struct nt_mpi_call *call, MPI_Request request)
{
    struct nt_operation started = {0};
    nt_mpi_lock(&lock);
    struct nt_operation *operation = held_request(request);
    if (operation) {
        operation->active = true;
        operation->cancelling = false;
        operation->transfer.request = next_serial();
        started = *operation;
    }
    nt_mpi_unlock(&lock);
    if (started.active)
        record_start(call, &started);
    else
        nt_runtime.transfer_missed();
}

void nt_operation_mark_cancelling(MPI_Request request)
{
    nt_mpi_lock(&lock);
    struct nt_operation *operation = held_request(request);
    if (operation)
        operation->cancelling = true;
    nt_mpi_unlock(&lock);
}

struct nt_operation nt_operation_end(enum nt_handle_kind kind, uint64_t handle, uint64_t epoch, bool released)
{
    struct nt_operation ended = {0};
    nt_mpi_lock(&lock);
    uint64_t *top = nt_map_find(&newest[kind], handle);
    uint64_t *link = top;
    while (link && *link && entry_at(*link)->epoch > epoch)
        link = &entry_at(*link)->older;
    if (link && *link) {
        ended = entry_at(*link)->operation;
        entry_at(*link)->operation.active = false;
        if (released)
            unlink_entry(link);
        if (!*top)
            nt_map_remove(&newest[kind], handle);
    }
    nt_mpi_unlock(&lock);
    return ended;
}

/* Both ABIs keep a byte count in the status, so the receive's datatype, which may be gone, is not needed. */
void nt_read_status(const MPI_Status *status, struct nt_transfer *transfer)
{
    MPI_Count bytes = 0;
    nt_mpi.Get_elements_x(status, nt_mpi.byte, &bytes);
    transfer->peer = status->MPI_SOURCE;
    transfer->tag = status->MPI_TAG;
    transfer->received = bytes > 0 ? (uint64_t)bytes : 0;
}

void nt_operation_record_end(struct nt_mpi_call *call, const struct nt_operation *operation,
                             const MPI_Status *status)
{
    if (!operation->active || operation->kind == NT_OPERATION_SILENT)
        return;
    const bool receives = operation->kind == NT_OPERATION_RECEIVE;
    if (!status && (receives || operation->cancelling)) {
        nt_runtime.transfer_missed();
        return;
    }
    int cancelled = false;
    if (operation->cancelling)
        nt_mpi.Test_cancelled(status, &cancelled);
    struct nt_transfer transfer = operation->transfer;
    transfer.kind = (uint16_t)(cancelled ? NT_TRANSFER_CANCELLED : transfer_kinds[operation->kind].end);
    if (receives && !cancelled)
        nt_read_status(status, &transfer);
    nt_mpi_record(call, &transfer);
}

bool nt_operations_receiving(void)
{
    bool receiving = false;
    nt_mpi_lock(&lock);
    NT_VEC_EACH (entry, &entries)
        receiving |= entry->operation.active && entry->operation.kind == NT_OPERATION_RECEIVE;
    nt_mpi_unlock(&lock);
    return receiving;
}
