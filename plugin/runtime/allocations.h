/**
 * Tells the collector of the program's blocks of memory, at little cost to the allocations that do not
 * matter.
 *
 * A block is either watched, from its allocation to its release, or a sample that stands for others. Large
 * blocks are watched, and so are small ones until a thread makes them by the ten thousand.
 */
#ifndef NT_RUNTIME_ALLOCATIONS_H
#define NT_RUNTIME_ALLOCATIONS_H

#include "runtime/thread.h"

/* A bit for each 8 bytes marks where a watched block starts. Only words near such blocks are resident. */
enum {
    NT_WATCH_GRAIN = 8,
    NT_WATCH_AREA_SHIFT = 30,
    NT_WATCH_AREAS = 1 << 17,
    NT_WATCH_WORDS = 1 << 21,
    NT_BLOCK_OVERHEAD = 16
};
extern _Atomic(_Atomic uint64_t *) nt_watched_starts[NT_WATCH_AREAS];

static inline _Atomic(_Atomic uint64_t *) *nt_watch_area(const void *address)
{
    return &nt_watched_starts[((uintptr_t)address >> NT_WATCH_AREA_SHIFT) % NT_WATCH_AREAS];
}

static inline size_t nt_watch_word(const void *address)
{
    return (uintptr_t)address / NT_WATCH_GRAIN / 64 % NT_WATCH_WORDS;
}

static inline uint64_t nt_watch_bit(const void *address)
{
    return UINT64_C(1) << (uintptr_t)address / NT_WATCH_GRAIN % 64;
}

static inline bool nt_allocations_is_watched(const void *address)
{
    const _Atomic uint64_t *words = atomic_load_explicit(nt_watch_area(address), memory_order_acquire);
    return words && (atomic_load_explicit(&words[nt_watch_word(address)], memory_order_relaxed) &
                     nt_watch_bit(address));
}

/** Whether a block of @p size bytes needs nt_allocations_consider(). */
static inline bool nt_allocations_are_due(size_t size)
{
    return size >= NT_SMALL_BLOCK || (nt_countdown -= (int64_t)size + NT_BLOCK_OVERHEAD) <= 0;
}

/** @p caller is the return address of the allocating call. Gives @p block, which may be NULL. Keeps errno. */
void *nt_allocations_consider(void *block, size_t size, enum nt_allocator allocator, const void *caller);

/**
 * Before pages go away. The node of a page can be asked only while it exists, so the thread waits a moment
 * for the collector to catch up; but no more than a few times a second.
 */
void nt_allocations_await_collector(void);

/**
 * Fills @p stack, of NT_DEEPEST_ALLOCATION_STACK items, with the calling thread's frames but for our own, and
 * gives their number. On a stack of the program's making, there is only @p caller.
 */
size_t nt_allocations_capture_stack(struct nt_thread *thread, const void *caller, uint64_t *stack);

/** For memory that is released by range and not by block. */
void nt_allocations_mapped(void *address, size_t size, const void *caller);
void nt_allocations_unmapping(const void *address, size_t size);

/** Whether nt_allocations_mapped() was given @p address, and it has not been unmapped from there on. */
bool nt_allocations_starts_mapping(const void *address);

/** Has a release of the block at @p address reported, even if its allocation was not. */
void nt_allocations_watch(const void *address);

/** Writes an event to the caller's ring, or to the one that unwatched threads share. False if it is full. */
bool nt_allocations_send(struct nt_event *header, size_t size);

/** Makes the ring that all unwatched threads share for their releases. NULL when memory runs out. */
struct nt_thread *nt_allocations_create_shared_ring(void);

#endif
