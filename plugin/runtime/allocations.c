#include "runtime/allocations.h"

#include "base/hash.h"
#include "base/loader.h"
#include "base/page.h"
#include "decode/unwind.h"
#include "runtime/placement_hooks.h"
#include "runtime/private_heap.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    /* Looking at a block costs about half a microsecond, so these rates cost under 1% each. */
    BLOCKS_PER_SECOND = 10000,
    WATCHED_BURST = 30000,
    SAMPLED_BURST = 200000,
    PROBED_BURST = 1000,
    /* Mean bytes between sampled blocks: at first one on every page, and past the burst one in sixteen. */
    DENSE_INTERVAL = 2 << 10,
    SPARSE_INTERVAL = 64 << 10,
    ALWAYS_WATCHED_SIZE = 128 << 10,
    UNWINDER_CACHE = 1024,
    OWN_FRAMES = 8,
    MOST_LOCK_ATTEMPTS = 10000,
    WAITS_PER_SECOND = 5,
    WAIT_BURST = 100,
};

#define TIME_BETWEEN_WAITS (10 * NT_MILLISECOND)
#define LONGEST_WAIT (20 * NT_MILLISECOND)

_Atomic(_Atomic uint64_t *) nt_watched_starts[NT_WATCH_AREAS];
_Atomic(const struct nt_placement_hooks *) nt_current_placement_hooks;

static struct {
    _Atomic(struct nt_thread *) ring;
    atomic_flag lock;
} unwatched = {.lock = ATOMIC_FLAG_INIT};

/** A block so large that its pages may go back to the kernel has a second bit: that of its second grain. */
static const void *large_mark(const void *block)
{
    return (const char *)block + NT_WATCH_GRAIN;
}

/** An anonymous mapping has a bit too. Not that of its start, where a pool's first block would clear it. */
static const void *mapping_mark(const void *mapping)
{
    return (const char *)mapping + (size_t)3 * NT_WATCH_GRAIN;
}

static bool unwatch(const void *address)
{
    if (!nt_allocations_is_watched(address))
        return false;
    atomic_fetch_and(&atomic_load(nt_watch_area(address))[nt_watch_word(address)], ~nt_watch_bit(address));
    return true;
}

static bool watch(const void *address)
{
    _Atomic uint64_t *words = atomic_load(nt_watch_area(address));
    if (!words) {
        _Atomic uint64_t *fresh = nt_private_pages_map(NT_WATCH_WORDS * sizeof *fresh);
        if (!fresh)
            return false;
        if (atomic_compare_exchange_strong(nt_watch_area(address), &words, fresh))
            words = fresh;
        else
            nt_private_pages_unmap((void *)fresh, NT_WATCH_WORDS * sizeof *fresh);
    }
    atomic_fetch_or(&words[nt_watch_word(address)], nt_watch_bit(address));
    return true;
}

static size_t read_directly(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    memcpy(out, (const void *)address, size);
    return size;
}

static uint64_t find_eh_frame_hdr(void *context, uint64_t ip)
{
    (void)context;
    return nt_loader_eh_frame_hdr(ip);
}

__attribute__((noinline)) size_t nt_allocations_capture_stack(struct nt_thread *thread, const void *caller,
                                                              uint64_t *stack)
{
    struct nt_allocation_filter *filter = &thread->allocations;
    if (!filter->unwinder)
        filter->unwinder = nt_unwinder_create(
            &(struct nt_process_image){read_directly, find_eh_frame_hdr, NULL}, UNWINDER_CACHE);
    const uint32_t generation = atomic_load_explicit(&nt_process.code_generation, memory_order_relaxed);
    if (filter->unwinder && filter->code_generation != generation)
        nt_unwinder_forget(filter->unwinder);
    filter->code_generation = generation;

    struct nt_registers registers;
    __asm__ volatile("movq %%rbp, %0\n\tmovq %%rsp, %1\n\tleaq 0(%%rip), %2"
                     : "=m"(registers.general[NT_RBP]), "=m"(registers.general[NT_RSP]), "=a"(registers.ip));
    const uint64_t sp = registers.general[NT_RSP];
    uint64_t frames[NT_DEEPEST_ALLOCATION_STACK + OWN_FRAMES];
    size_t count = 0, depth = 0;
    if (filter->unwinder && sp >= thread->identity.stack_low && sp < thread->identity.stack_high) {
        const struct nt_stack_copy live = {sp, (const void *)sp, thread->identity.stack_high - sp};
        count = nt_unwinder_walk(filter->unwinder, &registers, &live, frames, NT_COUNT_OF(frames));
    }
    for (size_t i = 0; i < count && depth < NT_DEEPEST_ALLOCATION_STACK; i++)
        if (!nt_address_range_holds(nt_loader_own_image(), frames[i]))
            stack[depth++] = frames[i];
    if (depth == 0 && caller)
        stack[depth++] = (uintptr_t)caller - 1;
    return depth;
}

/** Whether @p table held @p key, which it does afterwards. */
static bool recall(uint64_t table[NT_REMEMBERED_ALLOCATIONS], uint64_t key)
{
    uint64_t *entry = &table[key % NT_REMEMBERED_ALLOCATIONS];
    const bool held = *entry == key;
    *entry = key;
    return held;
}

/** Adds the call stack to @p draft, and sends it. */
static bool send_allocation(struct nt_thread *thread, const struct nt_allocation_event *draft,
                            const void *caller)
{
    struct nt_allocation_event *event = nt_thread_reserve(thread, sizeof *event, NT_SPARE_FOR_LEAVES);
    if (!event) {
        if (!draft->stands_for)
            atomic_fetch_add_explicit(&nt_process.untracked_allocations, 1, memory_order_relaxed);
        return false;
    }
    size_t size = offsetof(struct nt_allocation_event, stack);
    memcpy(event, draft, size);
    const size_t stack_size =
        nt_allocations_capture_stack(thread, caller, event->stack) * sizeof *event->stack;
    const uint64_t salt = (uint64_t)thread->allocations.code_generation << 32 | event->header.value;
    event->stack_key = nt_hash_add(nt_hash_bytes(event->stack, stack_size), salt);
    if (!recall(thread->allocations.sent_stacks, event->stack_key))
        size += stack_size;
    event->header.kind = NT_EVENT_ALLOCATION;
    event->header.size = (uint16_t)size;
    nt_thread_publish(thread, size);
    return true;
}

static struct nt_allocation_event draft_of(const void *block, size_t size, enum nt_allocator allocator)
{
    return (struct nt_allocation_event){
        .header = {.value = allocator, .time = nt_now()}, .address = (uintptr_t)block, .size = size};
}

/** Notes if the block lies on pages of earlier data: it then takes no fault, and inherits their nodes. */
static void probe_pages(struct nt_allocation_event *event)
{
    unsigned char resident;
    const uint64_t middle = nt_page_start(event->address + event->size / 2);
    event->probed =
        event->size > 2 * (uint64_t)NT_PAGE_SIZE && mincore((void *)middle, NT_PAGE_SIZE, &resident) == 0;
    event->recycled = event->probed && (resident & 1);
}

static void restart_countdown(struct nt_allocation_filter *filter, uint64_t mean)
{
    filter->interval = mean ? (int64_t)(mean / 2 + nt_random_next(&filter->random) % mean) : 0;
    nt_countdown = filter->interval;
}

/** A loop that allocates and frees gets the same block again and again; once is enough. */
static bool is_repeat(struct nt_allocation_filter *filter, const void *block, size_t size, const void *caller)
{
    return recall(filter->recent_blocks,
                  nt_hash_add((uintptr_t)block ^ (uint64_t)size << 44, (uintptr_t)caller));
}

static void consider_small(struct nt_thread *thread, void *block, size_t size, enum nt_allocator allocator,
                           const void *caller)
{
    struct nt_allocation_filter *filter = &thread->allocations;
    const uint64_t skipped = (uint64_t)(filter->interval - nt_countdown);
    const bool sampling = filter->interval > 0;
    if (sampling && is_repeat(filter, block, size, caller)) {
        restart_countdown(filter, NT_MIN(2 * (uint64_t)filter->interval, (uint64_t)SPARSE_INTERVAL));
        return;
    }
    struct nt_allocation_event event = draft_of(block, size, allocator);
    /* MPI's start makes small blocks by the hundred thousand, and must not use up the program's allowance. */
    const uint64_t debt =
        nt_thread_is_starting_mpi(thread)
            ? WATCHED_BURST
            : nt_allowance_spend(&filter->small, event.header.time, BLOCKS_PER_SECOND, SAMPLED_BURST);
    /* Watching starts again only when half the burst has been earned back. */
    const bool affordable = debt < (sampling ? WATCHED_BURST / 2 : WATCHED_BURST);
    /* If the collector lags, fewer events are better than a gap in them. */
    const bool watching = affordable && nt_ring_has_room(&thread->ring, NT_THREAD_RING_SIZE / 2);
    const bool dense = debt < SAMPLED_BURST && nt_ring_has_room(&thread->ring, NT_THREAD_RING_SIZE / 4);
    restart_countdown(filter, watching ? 0 : dense ? DENSE_INTERVAL : SPARSE_INTERVAL);
    event.stands_for =
        watching && watch(block) ? 0 : (uint32_t)(skipped * size / (size + NT_BLOCK_OVERHEAD) + 1);
    send_allocation(thread, &event, caller);
}

static void consider_large(struct nt_thread *thread, void *block, size_t size, enum nt_allocator allocator,
                           const void *caller)
{
    struct nt_allocation_filter *filter = &thread->allocations;
    struct nt_allocation_event event = draft_of(block, size, allocator);
    const uint64_t debt =
        nt_allowance_spend(&filter->large, event.header.time, BLOCKS_PER_SECOND, WATCHED_BURST);
    if (debt >= WATCHED_BURST && size < ALWAYS_WATCHED_SIZE) {
        if (is_repeat(filter, block, size, caller))
            return;
        event.stands_for = (uint32_t)size;
    } else if (!watch(block)) {
        return;
    }
    if (size >= ALWAYS_WATCHED_SIZE)
        watch(large_mark(block));
    if (debt < PROBED_BURST)
        probe_pages(&event);
    send_allocation(thread, &event, caller);
}

static void tell_placement(const void *block, size_t size, enum nt_allocator allocator, const void *caller)
{
    const struct nt_placement_hooks *hooks = nt_placement_hooks();
    if (hooks && nt_self && hooks->allocated(block, size, allocator, caller) &&
        allocator != NT_ALLOCATOR_MMAP)
        watch(block);
}

void *nt_allocations_consider(void *block, size_t size, enum nt_allocator allocator, const void *caller)
{
    struct nt_thread *thread = nt_self;
    if (!block || size == 0 || (thread && thread->allocations.pooling))
        return block;
    const int program_errno = errno;
    if (!thread || !nt_is_recording())
        nt_countdown = SPARSE_INTERVAL;
    else if (size < NT_SMALL_BLOCK)
        consider_small(thread, block, size, allocator, caller);
    else
        consider_large(thread, block, size, allocator, caller);
    if (size >= NT_SMALL_BLOCK)
        tell_placement(block, size, allocator, caller);
    errno = program_errno;
    return block;
}

void nt_event_pooling(bool on)
{
    if (nt_self)
        nt_self->allocations.pooling = on;
}

void nt_event_allocated(const void *address, size_t size, enum nt_allocator allocator)
{
    const int program_errno = errno;
    if (address && size > 0 && nt_self && nt_is_recording() && watch(address)) {
        struct nt_allocation_event event = draft_of(address, size, allocator);
        /* MPI may have filled a window before it hands it out. */
        if (allocator == NT_ALLOCATOR_MPI_WINDOW)
            probe_pages(&event);
        send_allocation(nt_self, &event, NULL);
    }
    if (address)
        tell_placement(address, size, allocator, NULL);
    errno = program_errno;
}

void nt_allocations_mapped(void *address, size_t size, const void *caller)
{
    const int program_errno = errno;
    if (nt_self && nt_is_recording()) {
        const struct nt_allocation_event event = draft_of(address, size, NT_ALLOCATOR_MMAP);
        send_allocation(nt_self, &event, caller);
        watch(mapping_mark(address));
    }
    tell_placement(address, size, NT_ALLOCATOR_MMAP, caller);
    errno = program_errno;
}

bool nt_allocations_starts_mapping(const void *address)
{
    return nt_allocations_is_watched(mapping_mark(address));
}

void nt_allocations_watch(const void *address)
{
    watch(address);
}

bool nt_allocations_send(struct nt_event *header, size_t size)
{
    if (nt_self)
        return nt_thread_write(nt_self, header, size, NT_SPARE_FOR_LEAVES);
    /* The attempts are bounded, as the holder may be the very code that this signal handler interrupted. */
    struct nt_thread *shared = atomic_load(&unwatched.ring);
    for (int attempt = 0; shared && attempt < MOST_LOCK_ATTEMPTS; attempt++) {
        if (!atomic_flag_test_and_set(&unwatched.lock)) {
            const bool written = nt_thread_write(shared, header, size, NT_SPARE_NOTHING);
            atomic_flag_clear(&unwatched.lock);
            return written;
        }
    }
    return false;
}

void nt_allocations_unmapping(const void *address, size_t size)
{
    const struct nt_placement_hooks *hooks = nt_placement_hooks();
    if (hooks)
        hooks->releasing(address, size);
    if (size > 0)
        unwatch(mapping_mark(address));
    if (!nt_is_recording())
        return;
    struct nt_release_event event = {{.kind = NT_EVENT_RELEASE, .time = nt_now()}, (uintptr_t)address, size};
    nt_allocations_send(&event.header, sizeof event);
}

void nt_allocations_await_collector(void)
{
    struct nt_allocation_filter *filter = nt_self ? &nt_self->allocations : NULL;
    if (!filter || atomic_load(&nt_process.stage) != NT_STAGE_RECORDING || nt_thread_is_starting_mpi(nt_self))
        return;
    const uint64_t now = nt_now();
    if (now < filter->last_wait + TIME_BETWEEN_WAITS ||
        nt_allowance_spend(&filter->waits, now, WAITS_PER_SECOND, WAIT_BURST) >= WAIT_BURST)
        return;
    nt_mailbox_await_round(LONGEST_WAIT, NULL);
    filter->last_wait = nt_now();
}

void nt_event_releasing(const void *address)
{
    if (!unwatch(address))
        return;
    if (unwatch(large_mark(address)))
        nt_allocations_await_collector();
    nt_allocations_unmapping(address, 0);
}

struct nt_thread *nt_allocations_create_shared_ring(void)
{
    atomic_store(&unwatched.ring, nt_thread_create());
    return atomic_load(&unwatched.ring);
}
