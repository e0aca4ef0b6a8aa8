/** The reader's side of a perf event's mapped ring. */
#ifndef NT_DECODE_PERF_RING_H
#define NT_DECODE_PERF_RING_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

struct nt_perf_ring {
    struct perf_event_mmap_page *control;
    const unsigned char *data;
    size_t size; /**< Of the data: a power of two. */
};

/** Where a record that wraps around the ring's end is put together. */
struct nt_perf_scratch {
    uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static inline size_t nt_perf_ring_used(const struct nt_perf_ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) - ring->control->data_tail;
}

/**
 * The oldest record, whole and valid until nt_perf_ring_pop(); NULL if there is none. A header that makes no
 * sense empties the ring, since the next record could not be found.
 */
const struct perf_event_header *nt_perf_ring_peek(struct nt_perf_ring *ring, struct nt_perf_scratch *scratch);

void nt_perf_ring_pop(struct nt_perf_ring *ring, const struct perf_event_header *record);

#endif
