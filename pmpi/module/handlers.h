/**
 * What is done about each kind of call. module.c pairs these with the actions of calls.def.
 *
 * Nothing is asked of MPI about an argument until the real call has accepted it, and then only about those
 * that are significant on this rank: a query with a bad one would raise an error that the program did not.
 */
#ifndef NT_PMPI_MODULE_HANDLERS_H
#define NT_PMPI_MODULE_HANDLERS_H

#include "module/arguments.h"

/** Records a call that has succeeded. */
typedef void nt_mpi_observer(struct nt_mpi_call *call);

/** Makes the call as well, because it has to see or change something beforehand. */
typedef int nt_mpi_performer(struct nt_mpi_call *call);

/* point_to_point.c */
nt_mpi_observer nt_observe_send, nt_observe_posted_receive, nt_observe_match;
nt_mpi_performer nt_perform_receive, nt_perform_matched_receive;

/* completion.c */
nt_mpi_observer nt_observe_start;
nt_mpi_performer nt_perform_cancel, nt_perform_request_free, nt_perform_completion;

/* collectives.c */
nt_mpi_observer nt_observe_collective;

/* communicators.c */
nt_mpi_observer nt_observe_derived_comm, nt_observe_assembled_comm;
nt_mpi_performer nt_perform_comm_free;

/* windows.c */
nt_mpi_observer nt_observe_allocation, nt_observe_window, nt_observe_access;
nt_mpi_performer nt_perform_release, nt_perform_window_free;

/* lanes.c */
extern nt_lane_function *const nt_lane_functions[NT_LANE_COUNT];

/** A call that is refused for its arguments has done nothing. After other errors, messages may have moved. */
NT_COLD void nt_mpi_note_failure(const struct nt_mpi_call *call, int code);

/** Leaves the call's region, or counts a poll that has none. */
static inline void nt_mpi_end(const struct nt_mpi_call *call)
{
    if (call->entered)
        nt_runtime.leave(call->visit);
    else
        nt_runtime.poll_count(&call->type->region, call->start);
}

/** Gives a polling call a region after all. Other calls have one already. */
static inline void nt_mpi_show(struct nt_mpi_call *call)
{
    if (!call->entered)
        call->visit = nt_runtime.poll_enter(&call->type->region, call->start);
    call->entered = true;
}

static inline void nt_mpi_record(struct nt_mpi_call *call, const struct nt_transfer *transfer)
{
    nt_mpi_show(call);
    nt_runtime.transfer(transfer);
}

#endif
