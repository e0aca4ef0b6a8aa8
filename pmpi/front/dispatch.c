#include "front/dispatch.h"

#include "front/identity.h"
#include "front/lanes.h"
#include "front/scopes.h"

#include <limits.h>

enum {
    SUCCESS = 0,
    NO_SUCH_CALL = 15 /* An error class in every MPI; MPI_ERR_OTHER in MPICH. */
};

/* Set from the end of MPI_Init to the end of the trace, within MPI_Finalize. */
static _Atomic(const struct nt_mpi_module *) active_module;
static const void *active_library;
static nt_visit finalize_visit;

NT_THREAD_LOCAL struct nt_thread_lanes nt_own_lanes;

static void end_trace(bool mpi_works)
{
    const struct nt_mpi_module *module = atomic_exchange(&active_module, NULL);
    if (!module)
        return;
    module->stop();
    nt_event_leave(finalize_visit);
    nt_event_mpi_finalize(mpi_works ? module->progress : NULL);
}

static void on_finalize(void)
{
    end_trace(true);
}

NT_COLD static int initialize(const struct nt_mpi_call *call, const struct nt_scope *scope)
{
    nt_own_lanes.thread.busy = true;
    nt_event_mpi_starting();
    const struct nt_mpi_identity mpi = nt_mpi_identify(scope->library ? scope->library : (void *)call->next);
    const nt_visit visit = mpi.module ? nt_event_enter(&call->type->region, NULL) : 0;
    const int result = nt_mpi_forward(call);
    int rank = -1;
    int ranks = 0;
    const bool traced = mpi.module && result == SUCCESS && mpi.module->locate(&rank, &ranks);
    nt_event_mpi_started(rank, ranks, mpi.description);
    if (traced) {
        mpi.module->start(on_finalize);
        active_library = scope->library;
        atomic_store(&active_module, mpi.module);
    }
    nt_event_leave(visit);
    nt_own_lanes.thread.busy = false;
    return result;
}

/* The trace ends within the call: other ranks may be waiting for what the program's callbacks send there. */
NT_COLD static int finalize(const struct nt_mpi_call *call)
{
    static atomic_flag entered = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&entered)) /* The same call, by its other name. */
        return nt_mpi_forward(call);
    finalize_visit = nt_event_enter(&call->type->region, NULL);
    /* An error handler has called this, or has left an earlier call by longjmp. */
    if (nt_own_lanes.thread.busy)
        nt_event_transfer_missed();
    const int result = nt_mpi_forward(call);
    end_trace(false); /* If a callback before ours has failed. */
    return result;
}

NT_COLD static void prepare_abort(const struct nt_mpi_call *call)
{
    static atomic_flag aborting = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&aborting))
        nt_event_enter(&call->type->region, NULL);
    nt_event_mpi_abort();
}

static bool counts_fit_int(const struct nt_mpi_call *call)
{
    return (NT_WORD(call, count) | NT_WORD(call, receive_count) | NT_WORD(call, target_count)) <= INT_MAX;
}

/** The program took one of our wrappers as a sign that the call exists, through a weak symbol or dlsym. */
NT_COLD static int stand_in(const struct nt_mpi_call *call)
{
    if (call->type->action == NT_ACTION_PASS && NT_WORD(call, flag)) {
        *(int *)NT_WORD(call, flag) = false;
        return SUCCESS;
    }
    nt_event_warn(
        "the program looked for MPI functions and found numatrace's wrappers, but no loaded library "
        "has them; such calls return an error");
    return NO_SUCH_CALL;
}

static int route(struct nt_mpi_call *call, const struct nt_scope *scope)
{
    const enum nt_mpi_action action = call->type->action;
    const struct nt_mpi_module *module = atomic_load(&active_module);
    if (!module && action == NT_ACTION_INIT && !nt_own_lanes.thread.busy)
        return initialize(call, scope);
    /* Stubs that live beside the real MPI are left alone. */
    if (module && scope->library != active_library)
        return nt_mpi_forward(call);
    if (module && action >= NT_ACTION_REGION) {
        if (NT_LIKELY(!nt_own_lanes.thread.busy))
            return module->trace(call);
        module->forget(call);
    } else if (module && action == NT_ACTION_FINALIZE) {
        return finalize(call);
    } else if (action == NT_ACTION_ABORT) {
        prepare_abort(call);
    }
    return nt_mpi_forward(call);
}

// NOLINTNEXTLINE(readability-non-const-parameter): modules replace arguments
int nt_mpi_dispatch(enum nt_mpi_call_id id, enum nt_mpi_entry entry, nt_word *words, const void *caller)
{
    struct nt_scope *scope = nt_scope_of(caller);
    struct nt_mpi_call call = {.type = &nt_mpi_call_types[id],
                               .words = words,
                               .next = nt_scope_next(scope, id, entry),
                               .busy = &nt_own_lanes.thread.busy};
    /* Bindings that serve several versions of an MPI prefer the large form wherever they find its symbol. */
    if (NT_UNLIKELY(!call.next) && call.type->large && counts_fit_int(&call))
        call.next = nt_scope_next(scope, id - 1, entry);
    if (NT_UNLIKELY(!call.next))
        return stand_in(&call);
    return scope && nt_event_tracing() ? route(&call, scope) : nt_mpi_forward(&call);
}

void nt_mpi_open_lane(enum nt_lane_id lane_id, enum nt_mpi_call_id id, enum nt_mpi_entry entry,
                      const void *caller)
{
    struct nt_thread_lanes *own = &nt_own_lanes;
    const struct nt_mpi_module *module = atomic_load(&active_module);
    struct nt_scope *scope = module && !own->thread.busy ? nt_scope_of(caller) : NULL;
    if (!scope || scope->library != active_library)
        return;
    if (own->object_start != scope->start || !own->object_size[entry]) {
        *own = (struct nt_thread_lanes){.object_start = scope->start};
        own->object_size[entry] = scope->end - scope->start;
    }
    struct nt_lane *lane = &own->thread.lanes[lane_id];
    if (lane->total)
        return;
    lane->function = module->lane_functions[lane_id];
    lane->next = nt_scope_next(scope, id, entry);
    lane->type = &nt_mpi_call_types[id];
    if (lane->next)
        nt_event_lend_total(&lane->type->region, &lane->total);
}
