#include "samplers/cpu_rings.h"

#include "base/clock.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#define AFFINITY_INTERVAL (50 * NT_MILLISECOND)

typedef NT_VEC(unsigned long) cpu_mask;

enum {
    CPUS_PER_WORD = 64,
    FIRST_MASK_WORDS = CPU_SETSIZE / CPUS_PER_WORD
};

/** Adds the CPUs that @p tid may use. False if it has ended, or memory runs out. */
static bool add_affinity(cpu_mask *all, pid_t tid)
{
    cpu_mask own = {0};
    bool known = false;
    /* The kernel refuses a mask that is shorter than its own. */
    while (!known && NT_VEC_EXTEND(&own, NT_MAX(own.count, (size_t)FIRST_MASK_WORDS))) {
        known = sched_getaffinity(tid, own.count * sizeof *own.items, (cpu_set_t *)own.items) == 0;
        if (!known && errno != EINVAL)
            break;
    }
    known = known && (all->count >= own.count || NT_VEC_EXTEND(all, own.count - all->count));
    for (size_t i = 0; known && i < own.count; i++)
        all->items[i] |= own.items[i];
    NT_VEC_FREE(&own);
    return known;
}

static bool holds(const cpu_mask *mask, size_t cpu)
{
    return cpu / CPUS_PER_WORD < mask->count && (mask->items[cpu / CPUS_PER_WORD] >> cpu % CPUS_PER_WORD & 1);
}

static bool open_cpu(struct nt_cpu_rings *rings, size_t cpu, struct nt_error *error)
{
    if (cpu >= rings->events.count && !NT_VEC_EXTEND(&rings->events, cpu + 1 - rings->events.count))
        return nt_fail(error, "out of memory");
    struct nt_perf_event *event = &rings->events.items[cpu];
    if (event->ring.control)
        return true;
    *event = (struct nt_perf_event){.attr = rings->attr};
    const struct nt_perf_target target = {.tid = -1, .cpu = (int)cpu, .leader = -1, .unfiltered = true};
    if (!nt_perf_event_open_on(event, &target, nt_perf_ring_size(&event->attr), error)) {
        rings->refusal = event->refusal;
        return false;
    }
    nt_perf_event_spare_descriptor(event);
    return true;
}

static bool open_cpus(struct nt_cpu_rings *rings, const cpu_mask *wanted, struct nt_error *error)
{
    for (size_t cpu = 0; cpu < wanted->count * CPUS_PER_WORD; cpu++)
        if (holds(wanted, cpu) && !open_cpu(rings, cpu, error))
            return false;
    return true;
}

/** A CPU runs one such event at a time, so those that we do not need are left to the other ranks. */
static uint64_t close_other_cpus(struct nt_cpu_rings *rings, const cpu_mask *wanted)
{
    uint64_t lost = 0;
    for (size_t cpu = 0; cpu < rings->events.count; cpu++) {
        struct nt_perf_event *event = &rings->events.items[cpu];
        if (event->ring.control && !holds(wanted, cpu)) {
            lost += nt_perf_event_close(event);
            event->ring.control = NULL;
        }
    }
    return lost;
}

bool nt_cpu_rings_watch(struct nt_cpu_rings *rings, pid_t tid, nt_record_queue *queue, struct nt_error *error)
{
    cpu_mask wanted = {0};
    uint64_t *entry = nt_map_insert(&rings->queues, (uint64_t)tid);
    const bool watched = entry && add_affinity(&wanted, tid)
                             ? open_cpus(rings, &wanted, error)
                             : nt_fail(error, "cannot find the CPUs of a thread: %s", strerror(errno));
    NT_VEC_FREE(&wanted);
    if (watched)
        *entry = (uintptr_t)queue;
    else
        nt_cpu_rings_forget(rings, tid);
    return watched;
}

uint64_t nt_cpu_rings_forget(struct nt_cpu_rings *rings, pid_t tid)
{
    nt_map_remove(&rings->queues, (uint64_t)tid);
    if (rings->queues.count > 0)
        return 0;
    const uint64_t lost = close_other_cpus(rings, &(cpu_mask){0});
    NT_VEC_FREE(&rings->events);
    NT_VEC_FREE(&rings->order.turns);
    nt_map_free(&rings->queues);
    return lost;
}

/** OpenMP runtimes and MPI libraries bind threads after they have started. */
static void follow_affinities(struct nt_cpu_rings *rings, uint64_t *tallies)
{
    cpu_mask wanted = {0};
    bool all_known = true;
    size_t cursor = 0;
    for (const struct nt_map_entry *entry; (entry = nt_map_next(&rings->queues, &cursor));)
        all_known &= add_affinity(&wanted, (pid_t)entry->key);
    if (all_known)
        tallies[NT_TALLY_LOST_RING_FULL] += close_other_cpus(rings, &wanted);
    open_cpus(rings, &wanted, NULL);
    NT_VEC_FREE(&wanted);
}

static void enqueue(const struct nt_cpu_rings *rings, const struct perf_event_header *record, uint32_t tid,
                    uint64_t *tallies)
{
    const uint64_t *entry = nt_map_find(&rings->queues, tid);
    if (!entry)
        return;
    unsigned char *room = NT_VEC_EXTEND((nt_record_queue *)*entry, record->size);
    if (room)
        memcpy(room, record, record->size);
    else
        tallies[NT_TALLY_LOST_NO_MEMORY]++;
}

void nt_cpu_rings_sort(struct nt_cpu_rings *rings, uint64_t horizon, const struct nt_sample_sink *sink)
{
    if (horizon <= rings->sorted_until)
        return;
    rings->sorted_until = horizon;
    struct nt_perf_sample sample;
    NT_VEC_EACH (event, &rings->events)
        if (event->ring.control && nt_perf_event_peek(event, horizon, sink, &sample))
            nt_order_add(&rings->order, sample.time, (size_t)(event - rings->events.items));
    while (rings->order.turns.count > 0) {
        struct nt_perf_event *event = &rings->events.items[rings->order.turns.items[0].source];
        /* Once more, as another ring's record may have taken its place in the scratch space. */
        const struct perf_event_header *record = nt_perf_event_peek(event, horizon, sink, &sample);
        if (record) {
            enqueue(rings, record, sample.tid, sink->tallies);
            nt_perf_ring_pop(&event->ring, record);
        }
        if (nt_perf_event_peek(event, horizon, sink, &sample))
            nt_order_postpone(&rings->order, sample.time);
        else
            nt_order_drop(&rings->order);
    }
    if (horizon >= rings->affinities_read_at + AFFINITY_INTERVAL) {
        rings->affinities_read_at = horizon;
        follow_affinities(rings, sink->tallies);
    }
}
