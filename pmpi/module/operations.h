/**
 * The operations behind MPI's request and message handles.
 *
 * One handle can stand for several at once. MPI hands out one shared handle for requests that are complete
 * from the start; and a handle that one thread's wait has released can be in use by another thread before the
 * first has looked it up. So each handle has a stack of operations, and a call looks for the newest that is
 * older than the call itself.
 */
#ifndef NT_PMPI_MODULE_OPERATIONS_H
#define NT_PMPI_MODULE_OPERATIONS_H

#include "module/handlers.h"

enum nt_operation_kind {
    NT_OPERATION_SILENT, /**< Has no transfer. It is kept so that its handle is not taken for another's. */
    NT_OPERATION_SEND,
    NT_OPERATION_RECEIVE,
    NT_OPERATION_COLLECTIVE,
};

struct nt_operation {
    struct nt_transfer transfer; /**< As far as it is known at the start; without its kind. */
    enum nt_operation_kind kind;
    bool persistent;
    bool active;
    bool cancelling;
};

enum nt_handle_kind {
    NT_HANDLE_REQUEST,
    NT_HANDLE_MESSAGE,
    NT_HANDLE_KINDS
};

/** Gives epochs and request ids. Only operations.c writes it. */
extern _Atomic uint64_t nt_last_serial;

/** Take it before the call that may release a handle, for nt_operation_end(). */
static inline uint64_t nt_operation_epoch(void)
{
    return atomic_load_explicit(&nt_last_serial, memory_order_acquire);
}

/** Files an operation under a handle. If it is active and has no request id yet, records its start. */
void nt_operation_add(struct nt_mpi_call *call, enum nt_handle_kind kind, uint64_t handle,
                      struct nt_operation *operation);

/** The same for the request, persistent or not, that @p call has made. False if it is a blocking call. */
bool nt_operation_add_request(struct nt_mpi_call *call, struct nt_operation *operation);

/** Starts a persistent request. */
void nt_operation_restart(struct nt_mpi_call *call, MPI_Request request);

void nt_operation_mark_cancelling(MPI_Request request);

/**
 * Gives an operation as it was, and makes it inactive; drops it if MPI has @p released the handle.
 * An unknown one is inactive.
 */
struct nt_operation nt_operation_end(enum nt_handle_kind kind, uint64_t handle, uint64_t epoch,
                                     bool released);

/** Records the end of an operation, if it was active. @p status is NULL if the program gave up on it. */
void nt_operation_record_end(struct nt_mpi_call *call, const struct nt_operation *operation,
                             const MPI_Status *status);

/** Fills in the peer, tag and bytes of a receive. */
void nt_read_status(const MPI_Status *status, struct nt_transfer *transfer);

/** Whether a receive is still open, which may have taken a message. */
bool nt_operations_receiving(void);

#endif
