/**
 * The short way for polls, which some programs make in their innermost loop.
 *
 * A poll that took the usual way leaves what the front found out about it in a lane of its thread. While the
 * next ones need no timing, their wrapper jumps straight to a function that the module has for just that
 * call.
 */
#ifndef NT_PMPI_LANE_H
#define NT_PMPI_LANE_H

#include "call.h"

enum nt_lane_id {
#define NT_MPI_CALL(...)
#define NT_MPI_HOT_POLL(name, ...) NT_LANE_##name,
#include "calls.def"
    NT_LANE_COUNT
};

enum {
    NT_MOST_LANE_REQUESTS = 64 /**< With more, MPI's own work hides that of the usual way. */
};

struct nt_mpi_thread;

/** Takes the poll's arguments, and then zeros. All stay in registers. */
typedef int nt_lane_function(nt_word, nt_word, nt_word, nt_word, nt_word, struct nt_mpi_thread *thread);

struct nt_lane {
    struct nt_call_total *total; /**< NULL while the lane is closed. */
    nt_lane_function *function;
    nt_function next;
    const struct nt_mpi_call_type *type;
};

struct nt_mpi_thread {
    /**
     * Within a traced call. What comes in meanwhile is that same call by its other name, or the work of MPI,
     * of another tool or of a callback.
     */
    bool busy;
    struct nt_lane lanes[NT_LANE_COUNT];
};

#endif
