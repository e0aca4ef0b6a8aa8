/** The front's side of the lanes: who may use them. */
#ifndef NT_PMPI_FRONT_LANES_H
#define NT_PMPI_FRONT_LANES_H

#include "front/dispatch.h"

/** All open lanes of a thread are for calls from one object, by one of the two names. */
struct nt_thread_lanes {
    struct nt_mpi_thread thread;
    uintptr_t object_start;
    uintptr_t object_size[NT_ENTRY_COUNT]; /**< 0 for the other name. */
};

extern NT_THREAD_LOCAL struct nt_thread_lanes nt_own_lanes;

static NT_ALWAYS_INLINE bool nt_lane_admits(enum nt_lane_id lane, enum nt_mpi_entry entry, const void *caller,
                                            const struct nt_mpi_call *call)
{
    const struct nt_thread_lanes *own = &nt_own_lanes;
    const struct nt_call_total *total = own->thread.lanes[lane].total;
    if (!total || nt_call_total_wants_time(total) || own->thread.busy ||
        (uintptr_t)caller - own->object_start >= own->object_size[entry])
        return false;
    return !NT_HAS(call, requests) ||
           (NT_WORD(call, requests) && (uint32_t)NT_WORD(call, count) <= NT_MOST_LANE_REQUESTS);
}

static NT_ALWAYS_INLINE int nt_lane_take(enum nt_lane_id lane, const nt_word *words)
{
    struct nt_mpi_thread *thread = &nt_own_lanes.thread;
    return thread->lanes[lane].function(words[0], words[1], words[2], words[3], words[4], thread);
}

#endif
