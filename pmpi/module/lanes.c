/* The module's side of the lanes. Each poll has a copy of one function, compiled for its row of calls.def. */
#include "module/batch.h"

#pragma GCC diagnostic ignored "-Woverride-init"

/** The least that must outlast the call: each store counts. */
struct attempt {
    nt_word words[NT_WORD_COUNT(NT_FEW_ARGUMENTS)]; /**< Only the arguments are set. */
    uint64_t epoch;
    struct nt_batch_room room;
};

/** For the rare poll that has failed or completed something. */
NT_COLD static int conclude(const struct nt_lane *lane, struct attempt *attempt, int result)
{
    struct nt_mpi_call call = {.type = lane->type, .words = attempt->words};
    attempt->words[call.type->arity] = 0;
    if (call.type->action == NT_ACTION_TEST)
        nt_batch_close(&call,
                       &(struct nt_batch){nt_request_count(&call), attempt->epoch, attempt->room.requests},
                       result);
    if (result != MPI_SUCCESS)
        nt_mpi_note_failure(&call, result);
    nt_mpi_end(&call);
    return result;
}

struct passage {
    struct nt_mpi_thread *thread;
    const struct nt_lane *lane;
    bool concluded;
};

static NT_ALWAYS_INLINE void finish(const struct passage *passage)
{
    if (!passage->concluded)
        nt_call_total_add(passage->lane->total);
    passage->thread->busy = false;
}

static NT_ALWAYS_INLINE int poll(struct nt_mpi_call *call, enum nt_lane_id id, struct nt_mpi_thread *thread)
{
    /* As a cleanup, it also runs when an error handler throws a C++ exception through the call. */
    struct passage passage __attribute__((cleanup(finish))) = {thread, &thread->lanes[id], false};
    const bool tests = call->type->action == NT_ACTION_TEST;
    struct attempt attempt;
    if (tests)
        attempt.epoch = nt_batch_open(call, attempt.room.requests, attempt.room.statuses).epoch;
#pragma GCC unroll 5
    for (size_t i = 0; i < call->type->arity; i++)
        attempt.words[i] = call->words[i];
    thread->busy = true;
    call->next = passage.lane->next;
    const int result = nt_mpi_forward(call);
    call->words = attempt.words;
    if (NT_LIKELY(result == MPI_SUCCESS && (!tests || nt_batch_is_pending(call))))
        return MPI_SUCCESS;
    passage.concluded = true;
    return conclude(passage.lane, &attempt, result);
}

#define NT_MPI_CALL(...)
#define NT_MPI_HOT_POLL(name, ...)                                                                 \
    static int poll_##name(nt_word a, nt_word b, nt_word c, nt_word d, nt_word e,                  \
                           struct nt_mpi_thread *thread)                                           \
    {                                                                                              \
        static const struct nt_mpi_call_type type = NT_CALL_TYPE(name, __VA_ARGS__);               \
        nt_word words[NT_WORD_COUNT(NT_FEW_ARGUMENTS)] = {a, b, c, d, e};                          \
        return poll(&(struct nt_mpi_call){.type = &type, .words = words}, NT_LANE_##name, thread); \
    }
#include "calls.def"

nt_lane_function *const nt_lane_functions[NT_LANE_COUNT] = {
#define NT_MPI_CALL(...)
#define NT_MPI_HOT_POLL(name, ...) poll_##name,
#include "calls.def"
};
