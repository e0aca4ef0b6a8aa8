/** Opening a perf event, and reading its ring: what the samplers that use perf share. */
#ifndef NT_SAMPLERS_PERF_EVENT_H
#define NT_SAMPLERS_PERF_EVENT_H

#include "decode/perf_sample.h"
#include "samplers/sampler.h"

#define NT_PERF_FEW_DESCRIPTORS "too few file descriptors are left; raise `ulimit -n`"

struct nt_perf_event {
    struct perf_event_attr attr; /**< As the kernel accepted it. */
    int descriptor;
    struct nt_perf_ring ring;
    uint64_t lost;           /**< Lost records, as counted so far. */
    uint64_t lost_by_kernel; /**< Its own count, for the ring's writers that are closed. */
    uint64_t throttled_at;   /**< 0 unless the kernel has paused the event. */
    bool after_gap;          /**< Set when samples were lost. */
    int refusal;             /**< The errno with which perf_event_open failed; else 0. */
};

struct nt_perf_target {
    pid_t tid;       /**< -1 for whatever runs on `cpu`. */
    int cpu;         /**< -1 for any. */
    int leader;      /**< The descriptor of its group, or -1. */
    bool unfiltered; /**< The PMU cannot leave out the kernel, so that is no cure for a refusal. */
};

/** A software event that gives the time, CPU, registers and counter with each sample, and @p stack_bytes. */
struct perf_event_attr nt_perf_software_event(uint64_t config, uint64_t period, uint32_t stack_bytes);

/**
 * Opens @p event->attr on a thread, with a ring of @p ring_size bytes, or less if locked memory is short.
 * What an older or stricter kernel refuses is left out: kernel mode, the count of losses, the page size.
 * A frequency is lowered to the kernel's limit.
 */
bool nt_perf_event_open(struct nt_perf_event *event, pid_t tid, size_t ring_size, struct nt_error *error);
bool nt_perf_event_open_on(struct nt_perf_event *event, const struct nt_perf_target *target, size_t ring_size,
                           struct nt_error *error);

/** Likewise, without a ring. The caller closes the descriptor. */
bool nt_perf_event_open_unmapped(struct nt_perf_event *event, const struct nt_perf_target *target,
                                 struct nt_error *error);

/** The ring that a sampler's main event should have. */
size_t nt_perf_ring_size(const struct perf_event_attr *attr);

/** The value of kernel.perf_event_paranoid; 0 if unknown. */
long nt_perf_paranoia(void);

/** Opens @p attr as it is, writing to the ring of @p owner. Gives the descriptor, or -1. */
int nt_perf_event_join(const struct nt_perf_event *owner, struct perf_event_attr *attr, pid_t tid);

/** Whether so few descriptors are left after @p descriptor that the collector needs them itself. */
bool nt_perf_descriptors_are_short(int descriptor);

/** If descriptors are short, closes that of @p event. Its mapping keeps it alive; only the wake-ups go. */
void nt_perf_event_spare_descriptor(struct nt_perf_event *event);

/**
 * The next sample up to @p horizon, parsed into @p sample, which stays in the ring until nt_perf_ring_pop();
 * or NULL. Losses and throttling before it go to the sink's tallies.
 */
const struct perf_event_header *nt_perf_event_peek(struct nt_perf_event *event, uint64_t horizon,
                                                   const struct nt_sample_sink *sink,
                                                   struct nt_perf_sample *sample);

/** The count of a LOST record, which is added to `lost`. */
uint64_t nt_perf_event_count_lost(struct nt_perf_event *event, const struct perf_event_header *record);

/**
 * Counts the records that the kernel dropped before @p sample although the ring had room. No LOST record
 * tells of those, but the count in the sample does. Only for an event that has its ring to itself.
 */
void nt_perf_event_count_dropped(struct nt_perf_event *event, const struct nt_perf_sample *sample,
                                 uint64_t *tallies);

/** Closes an event that writes to the ring of @p owner, which takes over its count of losses. */
void nt_perf_event_close_joined(struct nt_perf_event *owner, int descriptor);

/** Closes the event, and gives the number of lost records that no LOST record has told of. */
uint64_t nt_perf_event_close(struct nt_perf_event *event);

/** What every event knows of a sample. */
struct nt_raw_sample nt_perf_raw_sample(const struct perf_event_header *record,
                                        const struct nt_perf_sample *sample);

#endif
