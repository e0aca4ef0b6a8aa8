/* The module's entry points, and what all calls have in common. */
#include "module/communicators.h"
#include "module/operations.h"

static void observe_region(struct nt_mpi_call *call)
{
    nt_operation_add_request(call, &(struct nt_operation){.kind = NT_OPERATION_SILENT});
}

/** For communication that no kind of transfer can describe. */
static void observe_undescribed(struct nt_mpi_call *call)
{
    observe_region(call);
    nt_runtime.transfer_missed();
}

/** Only a row that names its flag can complete something. MPI_Iprobe may see one message for ever. */
static void observe_poll(struct nt_mpi_call *call)
{
    if (NT_HAS(call, flag) && *nt_arg_flag(call))
        nt_mpi_show(call);
}

static const struct handler {
    nt_mpi_observer *observe;  /**< Either this, */
    nt_mpi_performer *perform; /**< or this. */
    bool polls;                /**< The call is only counted, unless it records something. */
    bool stateless;            /**< Without a request, it does nothing but describe transfers. */
} handlers[NT_ACTION_COUNT] = {
    [NT_ACTION_REGION] = {.observe = observe_region},
    [NT_ACTION_UNDESCRIBED] = {.observe = observe_undescribed},
    [NT_ACTION_POLL] = {.observe = observe_poll, .polls = true},
    [NT_ACTION_SEND] = {.observe = nt_observe_send, .stateless = true},
    [NT_ACTION_RECEIVE] = {.perform = nt_perform_receive, .stateless = true},
    [NT_ACTION_POST_RECEIVE] = {.observe = nt_observe_posted_receive},
    [NT_ACTION_MATCH] = {.observe = nt_observe_match},
    [NT_ACTION_POLL_MATCH] = {.observe = nt_observe_match, .polls = true},
    [NT_ACTION_RECEIVE_MATCHED] = {.perform = nt_perform_matched_receive},
    [NT_ACTION_START] = {.observe = nt_observe_start},
    [NT_ACTION_CANCEL] = {.perform = nt_perform_cancel},
    [NT_ACTION_FREE_REQUEST] = {.perform = nt_perform_request_free},
    [NT_ACTION_WAIT] = {.perform = nt_perform_completion},
    [NT_ACTION_TEST] = {.perform = nt_perform_completion, .polls = true},
    [NT_ACTION_COLLECTIVE] = {.observe = nt_observe_collective, .stateless = true},
    [NT_ACTION_DERIVE_COMM] = {.observe = nt_observe_derived_comm},
    [NT_ACTION_ASSEMBLE_COMM] = {.observe = nt_observe_assembled_comm},
    [NT_ACTION_FREE_COMM] = {.perform = nt_perform_comm_free},
    [NT_ACTION_ALLOCATE] = {.observe = nt_observe_allocation},
    [NT_ACTION_RELEASE] = {.perform = nt_perform_release},
    [NT_ACTION_CREATE_WINDOW] = {.observe = nt_observe_window},
    [NT_ACTION_SHARE_WINDOW] = {.observe = nt_observe_window},
    [NT_ACTION_FREE_WINDOW] = {.perform = nt_perform_window_free},
    [NT_ACTION_PUT] = {.observe = nt_observe_access},
    [NT_ACTION_GET] = {.observe = nt_observe_access},
    [NT_ACTION_ACCUMULATE] = {.observe = nt_observe_access},
    [NT_ACTION_ATOMIC] = {.observe = nt_observe_access},
};

void nt_mpi_note_failure(const struct nt_mpi_call *call, int code)
{
    static const int refusals[] = {MPI_ERR_BUFFER, MPI_ERR_COUNT,   MPI_ERR_TYPE, MPI_ERR_TAG,
                                   MPI_ERR_COMM,   MPI_ERR_RANK,    MPI_ERR_ROOT, MPI_ERR_GROUP,
                                   MPI_ERR_OP,     MPI_ERR_REQUEST, MPI_ERR_ARG,  MPI_ERR_WIN};
    if (call->type->region.role == NT_ROLE_MPI_FILE || call->type->region.role == NT_ROLE_MPI_OTHER)
        return;
    const int class = nt_mpi_error_class(code);
    for (size_t i = 0; i < NT_COUNT_OF(refusals); i++) {
        if (class == refusals[i])
            return;
    }
    nt_runtime.transfer_missed();
}

static void finish(struct nt_mpi_call *const *finished)
{
    nt_mpi_end(*finished);
    *(*finished)->busy = false;
}

static int trace(struct nt_mpi_call *traced)
{
    /* As a cleanup, it also runs when an error handler throws a C++ exception through the call. */
    struct nt_mpi_call *const call __attribute__((cleanup(finish))) = traced;
    const struct handler *handler = &handlers[call->type->action];
    *call->busy = true;
    call->entered = !handler->polls;
    if (handler->polls)
        call->start = nt_runtime.poll_begin(&call->type->region);
    else
        call->visit = nt_runtime.enter(&call->type->region, NULL);
    if (handler->stateless && !nt_visit_is_recorded(call->visit) && !NT_HAS(call, request) &&
        !NT_HAS(call, persistent))
        return nt_mpi_forward(call);
    const int result = handler->perform ? handler->perform(call) : nt_mpi_forward(call);
    if (NT_UNLIKELY(result != MPI_SUCCESS))
        nt_mpi_note_failure(call, result);
    else if (handler->observe)
        handler->observe(call);
    return result;
}

static bool locate(int *rank, int *ranks)
{
    int initialized = false;
    nt_mpi.Initialized(&initialized);
    if (!initialized)
        return false;
    nt_mpi.Comm_rank(nt_mpi.comm_world, rank);
    nt_mpi.Comm_size(nt_mpi.comm_world, ranks);
    return true;
}

static void (*on_finalize)(void);

static int keep_from_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = false;
    return MPI_SUCCESS;
}

static int on_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    on_finalize();
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the oldest last. */
static void await_finalize(void (*finalizing)(void))
{
    int key;
    on_finalize = finalizing;
    if (nt_mpi.Comm_create_keyval(keep_from_copy, on_deletion, &key, NULL) != MPI_SUCCESS)
        return;
    nt_mpi.Comm_set_attr(nt_mpi.comm_self, key, NULL);
    nt_mpi.Comm_free_keyval(&key);
}

static void start(void (*finalizing)(void))
{
    int level = MPI_THREAD_MULTIPLE;
    nt_mpi.Query_thread(&level);
    nt_mpi.concurrent = level == MPI_THREAD_MULTIPLE;
    nt_communicators_start();
    await_finalize(finalizing);
}

static void stop(void)
{
    if (nt_operations_receiving())
        nt_runtime.transfer_missed();
}

/* A probe does nothing else if it finds a message; nor, in MPICH, if it is on MPI_COMM_SELF. */
static void progress(void)
{
    enum {
        UNLIKELY_TAG = 32749
    };
    int found = false;
    nt_mpi.Iprobe(MPI_ANY_SOURCE, UNLIKELY_TAG, nt_mpi.comm_world, &found, MPI_STATUS_IGNORE);
}

const struct nt_mpi_module numatrace_mpi_module = {
    .version = NT_MPI_MODULE_VERSION,
    .bind = nt_mpi_bind,
    .locate = locate,
    .start = start,
    .trace = trace,
    .lane_functions = nt_lane_functions,
    .forget = nt_communicator_forget,
    .stop = stop,
    .progress = progress,
};
