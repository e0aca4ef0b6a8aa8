#include "decode/perf_ring.h"

#include <string.h>

const struct perf_event_header *nt_perf_ring_peek(struct nt_perf_ring *ring, struct nt_perf_scratch *scratch)
{
    const uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    const uint64_t tail = ring->control->data_tail;
    if (head == tail)
        return NULL;
    /* Records are multiples of 8 bytes long, so a header is never split. */
    const size_t offset = tail & (ring->size - 1);
    const struct perf_event_header *record = (const void *)(ring->data + offset);
    if (record->size == 0 || record->size % sizeof(uint64_t) != 0 || record->size > head - tail ||
        record->size > ring->size) {
        __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
        return NULL;
    }
    const size_t before_end = ring->size - offset;
    if (record->size <= before_end)
        return record;
    memcpy(mempcpy(scratch->words, record, before_end), ring->data, record->size - before_end);
    return (const void *)scratch->words;
}

void nt_perf_ring_pop(struct nt_perf_ring *ring, const struct perf_event_header *record)
{
    /* Release: the kernel may reuse these bytes once it sees the new tail. */
    __atomic_store_n(&ring->control->data_tail, ring->control->data_tail + record->size, __ATOMIC_RELEASE);
}
