/** The state of one thread of the program, and its side of the ring to the collector. */
#ifndef NT_RUNTIME_THREAD_H
#define NT_RUNTIME_THREAD_H

#include "base/allowance.h"
#include "base/ring.h"
#include "runtime/mailbox.h"
#include "runtime/thread_events.h"
#include "samplers/sampler.h"

enum {
    NT_THREAD_RING_SIZE = 512 << 10,
    NT_DEEPEST_NESTING = 64, /**< Regions that lie deeper are not recorded. */
    NT_COUNTED_TYPES = 256,
    NT_REMEMBERED_ALLOCATIONS = 128,
    NT_REMEMBERED_NAMES = 64,
};

/** What an event must leave free in the ring, so that the more important ones still fit. */
enum nt_spare {
    NT_SPARE_NOTHING = 0, /**< Leaves, and the thread's end: the others keep room for them. */
    NT_SPARE_FOR_LEAVES = (NT_DEEPEST_NESTING + 1) * sizeof(struct nt_event),
    NT_SPARE_FOR_MEMORY = NT_THREAD_RING_SIZE / 8,
};

/** How far the trace of this process has come. */
enum nt_stage {
    NT_STAGE_EARLY, /**< Before our constructor: other libraries' constructors allocate, too. */
    NT_STAGE_RECORDING,
    NT_STAGE_DORMANT, /**< A shell or launcher, by its name; unless it turns out to use MPI or OpenMP. */
    NT_STAGE_OVER,
};

/** What all threads share with each other and the collector. */
struct nt_process_state {
    _Atomic enum nt_stage stage;
    _Atomic uint32_t code_generation;    /**< Changes when code may have been unloaded. */
    _Atomic uint32_t mapping_generation; /**< Changes when the program has changed its mappings. */
    _Atomic uint64_t first_gap;          /**< When a thread first left out a call; 0 if none has. */
    _Atomic uint64_t silent_runtime;     /**< See nt_event_tasks_unseen(). */
    char padding[NT_CACHE_LINE];         /**< The counter below is written often; the rest is read often. */
    _Atomic uint64_t untracked_allocations;
};

struct nt_open_region {
    const struct nt_region_type *type; /**< NULL if it is not to be counted. */
    uint64_t start;                    /**< By the coarse clock, if it is only counted. */
    uint64_t end;                      /**< If a transfer has fixed it. */
    bool in_ring;
    bool parallel;
};

/** Calls that left no event. The thread only adds to the totals. */
struct nt_call_count {
    _Atomic(const struct nt_region_type *) type;
    struct nt_call_total total;
    _Atomic uint64_t duration;
    uint64_t last_timed_call; /**< Of polls: its number, */
    uint64_t last_timed_end;  /**< and when it ended. */
    struct nt_call_total **borrower;
    uint64_t calls_collected;
    uint64_t duration_collected;
};

/** Decides which blocks are worth an event. The business of allocations.c. */
struct nt_allocation_filter {
    int64_t interval; /**< What nt_countdown started from. */
    struct nt_allowance small;
    struct nt_allowance large;
    struct nt_allowance waits; /**< See nt_allocations_await_collector(). */
    uint64_t last_wait;
    struct nt_unwinder *unwinder;
    uint32_t code_generation;
    bool pooling; /**< See nt_event_pooling(). */
    uint64_t random;
    uint64_t recent_blocks[NT_REMEMBERED_ALLOCATIONS];
    uint64_t sent_stacks[NT_REMEMBERED_ALLOCATIONS];
};

/** The business of annotations.c. */
struct nt_phase_state {
    uint64_t skipped;       /**< Open phases that lie too deep to be recorded, */
    uint64_t skipped_names; /**< and a bit for each of their names' hashes. */
    const struct nt_region_type *recent[NT_REMEMBERED_NAMES];
};

/** Owned by its thread until that has written THREAD_END; then by the collector. */
struct nt_thread {
    struct nt_ring ring;
    volatile bool writing; /**< Keeps out a signal handler of the program's. */
    _Atomic bool ended;
    _Atomic bool has_counts;
    bool quiet; /**< Its last call was only counted. */
    uint32_t depth;
    uint64_t resting_until; /**< Calls are only counted until then, as `calls` was used up. */
    struct nt_allowance calls;
    struct nt_allocation_filter allocations;
    struct nt_phase_state phases;
    struct nt_sampled_thread identity; /**< Its tid is 0 for the ring that unwatched threads share. */
    /** While MPI starts up. The end is UINT64_MAX until that is over. */
    _Atomic uint64_t starting_mpi_from;
    _Atomic uint64_t starting_mpi_until;
    struct nt_open_region open[NT_DEEPEST_NESTING];
    struct nt_call_count counts[NT_COUNTED_TYPES];
    uint64_t ring_bytes[(NT_THREAD_RING_SIZE + sizeof(struct nt_allocation_event)) / sizeof(uint64_t)];
};

extern struct nt_process_state nt_process;

/** NULL on a thread that is not watched. */
extern NT_THREAD_LOCAL struct nt_thread *nt_self;

/** Bytes of small blocks until the next is looked at. Apart from nt_self, to save malloc a load. */
extern NT_THREAD_LOCAL int64_t nt_countdown;

static inline bool nt_is_recording(void)
{
    return atomic_load_explicit(&nt_process.stage, memory_order_relaxed) <= NT_STAGE_RECORDING;
}

static inline bool nt_thread_is_starting_mpi(const struct nt_thread *thread)
{
    return atomic_load_explicit(&thread->starting_mpi_until, memory_order_relaxed) == UINT64_MAX;
}

/** A state with an empty ring, for no thread in particular. NULL when memory runs out. */
struct nt_thread *nt_thread_create(void);
void nt_thread_destroy(struct nt_thread *thread);

/** Sets nt_self, and writes THREAD_BEGIN. The collector does not know of it yet. */
void nt_thread_adopt_caller(void);

/** Room for an event, to be followed by nt_thread_publish(); or NULL. */
static inline void *nt_thread_reserve(struct nt_thread *thread, size_t size, enum nt_spare spare)
{
    if (NT_UNLIKELY(thread->writing))
        return NULL;
    thread->writing = true;
    atomic_signal_fence(memory_order_seq_cst);
    void *event = nt_ring_reserve(&thread->ring, size, spare);
    thread->writing = event != NULL;
    return event;
}

static inline void nt_thread_publish(struct nt_thread *thread, size_t size)
{
    nt_ring_commit(&thread->ring, size);
    const bool filling = !nt_ring_has_room(&thread->ring, (size_t)NT_THREAD_RING_SIZE / 4 * 3);
    atomic_signal_fence(memory_order_seq_cst);
    thread->writing = false;
    if (NT_UNLIKELY(filling))
        nt_mailbox_ring();
}

/** Writes the event of @p size bytes that starts with @p header. False if it does not fit. */
static inline bool nt_thread_write(struct nt_thread *thread, struct nt_event *header, size_t size,
                                   enum nt_spare spare)
{
    void *room = nt_thread_reserve(thread, size, spare);
    if (!room)
        return false;
    header->size = (uint16_t)size;
    __builtin_memcpy(room, header, size);
    nt_thread_publish(thread, size);
    return true;
}

/** Clears nt_self and hands its state to the collector. */
void nt_thread_retire_caller(void);

#endif
