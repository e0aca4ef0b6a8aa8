/**
 * For a PMU that cannot follow a thread: one event on each CPU that the watched threads may use, whose
 * samples are sorted out by thread. Those of any other thread or process are dropped unread.
 */
#ifndef NT_SAMPLERS_CPU_RINGS_H
#define NT_SAMPLERS_CPU_RINGS_H

#include "base/map.h"
#include "resolve/order.h"
#include "samplers/perf_event.h"

/** A thread's sample records, back to back and in time order. Its owner empties it. */
typedef NT_VEC(unsigned char) nt_record_queue;

/** Zeroed but for `attr`, it watches nothing. It holds no resources while no thread is watched. */
struct nt_cpu_rings {
    struct perf_event_attr attr;
    int refusal;                         /**< As in struct nt_perf_event, of the last failure. */
    NT_VEC(struct nt_perf_event) events; /**< By CPU; one without a ring is closed. */
    struct nt_map queues;                /**< By thread id. */
    struct nt_order order;
    uint64_t sorted_until;
    uint64_t affinities_read_at;
};

/** Borrows @p queue until nt_cpu_rings_forget(). */
bool nt_cpu_rings_watch(struct nt_cpu_rings *rings, pid_t tid, nt_record_queue *queue,
                        struct nt_error *error);

/** Gives the number of losses that no record has told of. */
uint64_t nt_cpu_rings_forget(struct nt_cpu_rings *rings, pid_t tid);

/** Moves the samples up to @p horizon to their queues, unless that has been done. Counts the losses. */
void nt_cpu_rings_sort(struct nt_cpu_rings *rings, uint64_t horizon, const struct nt_sample_sink *sink);

#endif
