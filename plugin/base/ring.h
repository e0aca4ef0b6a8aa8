/**
 * A ring of variable-sized records for one writer and one reader. Neither ever waits, and the writer may be a
 * signal handler. A record is never split: one that starts near the end runs on into slack behind it.
 */
#ifndef NT_BASE_RING_H
#define NT_BASE_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NT_CACHE_LINE = 64
};

struct nt_ring {
    unsigned char *bytes;
    size_t size;
    /* Each side keeps its last sight of the other's position, so that their lines seldom travel. */
    char before_writer[NT_CACHE_LINE];
    _Atomic uint64_t head;
    uint64_t tail_seen;
    char before_reader[NT_CACHE_LINE];
    _Atomic uint64_t tail;
    uint64_t head_seen;
    char after_reader[NT_CACHE_LINE];
};

/** @p size is a power of two. @p bytes has room for that and for the largest record besides. */
static inline void nt_ring_init(struct nt_ring *ring, void *bytes, size_t size)
{
    *ring = (struct nt_ring){.bytes = bytes, .size = size};
}

/** For the writer: whether at least @p size bytes are free. */
static inline bool nt_ring_has_room(struct nt_ring *ring, size_t size)
{
    const uint64_t end = atomic_load_explicit(&ring->head, memory_order_relaxed) + size;
    if (end - ring->tail_seen > ring->size)
        ring->tail_seen = atomic_load_explicit(&ring->tail, memory_order_acquire);
    return end - ring->tail_seen <= ring->size;
}

/** Room for a record of @p size bytes, a multiple of 8; NULL unless @p spare more would stay free. */
static inline void *nt_ring_reserve(struct nt_ring *ring, size_t size, size_t spare)
{
    if (!nt_ring_has_room(ring, size + spare))
        return NULL;
    return ring->bytes + (atomic_load_explicit(&ring->head, memory_order_relaxed) & (ring->size - 1));
}

/** Shows the reader the reserved record, which may have turned out shorter. */
static inline void nt_ring_commit(struct nt_ring *ring, size_t size)
{
    const uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    atomic_store_explicit(&ring->head, head + size, memory_order_release);
}

/** The oldest record, or NULL. Records must tell their own size. */
static inline const void *nt_ring_peek(struct nt_ring *ring)
{
    const uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    if (tail == ring->head_seen)
        ring->head_seen = atomic_load_explicit(&ring->head, memory_order_acquire);
    return tail == ring->head_seen ? NULL : ring->bytes + (tail & (ring->size - 1));
}

static inline void nt_ring_pop(struct nt_ring *ring, size_t size)
{
    const uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    /* Release: the writer may reuse these bytes once it sees the new tail. */
    atomic_store_explicit(&ring->tail, tail + size, memory_order_release);
}

#endif
