/* Applies the plan of the PLACEMENT setting, as the program allocates, releases and starts its threads. */
#include "base/file.h"
#include "base/hash.h"
#include "base/loader.h"
#include "intercept/placement_entries.h"
#include "intercept/placement_resolver.h"
#include "resolve/ranges.h"
#include "runtime/allocations.h"
#include "runtime/placement_hooks.h"
#include "runtime/session.h"

#include <errno.h>
#include <pthread.h>

#define NO_ENTRY UINT32_MAX
enum {
    USUAL_MAPPING_LIMIT = 65530,
    /* Temporaries of two sites that take turns on the same pages must not move them to and fro for ever. */
    MOST_BRINGINGS_BACK = 64,
    ZONE_SIZE = 64 << 20, /* That of a thread's heap in glibc. */
    ZONES = 16384,
    REMEMBERED_STACKS = 4096,
    LEAST_SIZE_TO_SEEK_STATICS = 128 << 10, /* The search takes the loader's lock. */
};

/* The `owner` of a range is its entry; `origin` and `size` are those of its block, and `block` counts the
 * mappings that it takes. */
static struct {
    pthread_mutex_t lock;
    struct nt_entries entries;
    bool has_sites;
    bool has_statics;
    bool has_ordered_callers; /* An entry names several. */
    struct nt_map entry_of_stack;
    struct nt_ranges placed;
    struct nt_ranges vacated; /* Released, but its pages may still lie where the plan put them. */
    size_t used_mappings;
    size_t mapping_limit;
    _Atomic uint64_t loads_seen;
} placement = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Most blocks have nothing to do with the plan, and their threads must not queue for the lock. These tables
 * tell so. They are written under the lock, and read without it. */
static struct {
    _Atomic uint64_t unplanned_stacks[REMEMBERED_STACKS];
    _Atomic bool used_zones[ZONES]; /* By address, wrapping around: something has been placed there. */
} hints;

static void mark_zones(struct nt_address_range pages)
{
    for (uint64_t zone = pages.start / ZONE_SIZE; zone <= (pages.end - 1) / ZONE_SIZE; zone++)
        if (!atomic_load(&hints.used_zones[zone % ZONES]))
            atomic_store(&hints.used_zones[zone % ZONES], true);
}

static bool may_meet_placed_pages(struct nt_address_range range)
{
    const uint64_t first = range.start / ZONE_SIZE, last = (range.end - 1) / ZONE_SIZE;
    for (uint64_t zone = first; zone <= last; zone++)
        if (zone - first == ZONES || atomic_load(&hints.used_zones[zone % ZONES]))
            return true;
    return false;
}

/** Keeps out a signal handler of the program's, and what a hook on our own system calls may allocate. */
static NT_THREAD_LOCAL bool inside;

static bool enter(int *program_errno)
{
    if (inside)
        return false;
    inside = true;
    *program_errno = errno;
    pthread_mutex_lock(&placement.lock);
    return true;
}

static void leave(int program_errno)
{
    pthread_mutex_unlock(&placement.lock);
    errno = program_errno;
    inside = false;
}

static struct nt_address_range span_of(const struct nt_range *range)
{
    return (struct nt_address_range){range->start, range->end};
}

static struct nt_address_range block_of(const struct nt_range *range)
{
    return (struct nt_address_range){range->origin, range->origin + range->size};
}

static void vacate(void *unused, const struct nt_range *piece)
{
    (void)unused;
    nt_pages_unplace(span_of(piece));
    nt_ranges_add(&placement.vacated, piece);
    if (piece->start == nt_pages_within(block_of(piece)).start) /* Once for each block. */
        placement.used_mappings -= piece->block;
}

static void bring_back(void *unused, const struct nt_range *piece)
{
    (void)unused;
    struct nt_entry_state *state = &placement.entries.states[piece->owner];
    if (state->brought_back < MOST_BRINGINGS_BACK)
        state->brought_back += nt_pages_bring_back(span_of(piece));
}

static bool apply(struct nt_address_range block, const struct nt_layout *layout, struct nt_entry_state *state)
{
    if (nt_pages_place(block, layout))
        return state->placed = true;
    state->problem = NT_PLACEMENT_REFUSED;
    state->refusal = errno;
    nt_pages_unplace(nt_pages_within(block));
    return false;
}

/** Every block comes here, planned or not, as it takes the place of whatever was at its addresses. */
static bool place(struct nt_address_range block, uint32_t entry, enum nt_allocator allocator)
{
    const bool is_mapping = allocator == NT_ALLOCATOR_MMAP;
    const struct nt_address_range pages = nt_pages_within(block);
    const struct nt_layout *layout = entry == NO_ENTRY ? NULL : nt_entries_layout(&placement.entries, entry);
    nt_ranges_cut(&placement.placed, pages.start, pages.end, vacate, NULL);
    const size_t mappings = layout ? nt_layout_mappings(layout, pages) : 0;
    if (layout && placement.used_mappings + mappings > placement.mapping_limit) {
        placement.entries.states[entry].problem = NT_PLACEMENT_TOO_MANY_BLOCKS;
        layout = NULL;
    }
    /* realloc() keeps a block's own pages, or maps them to addresses that another has left. */
    const bool inherits_pages = !layout && !is_mapping && allocator != NT_ALLOCATOR_REALLOC;
    nt_ranges_cut(&placement.vacated, pages.start, pages.end, inherits_pages ? bring_back : NULL, NULL);
    if (!layout)
        return false;
    mark_zones(pages);
    if (is_mapping)
        nt_pages_keep_joinable(block, layout);
    const struct nt_range range = {pages.start,    pages.end,
                                   block.start,    block.end - block.start,
                                   .owner = entry, .block = (uint32_t)mappings};
    if (!apply(block, layout, &placement.entries.states[entry]) || !nt_ranges_add(&placement.placed, &range))
        return false;
    placement.used_mappings += mappings;
    return true;
}

static bool has_whole_page(struct nt_address_range block)
{
    const struct nt_address_range pages = nt_pages_within(block);
    return pages.start < pages.end;
}

/** Nothing tells of dlopen, so this runs whenever the program allocates much or forks a team. */
static void place_new_statics(void)
{
    if (!placement.has_statics || inside)
        return;
    /* Not under our lock: a library's constructor may wait for that. */
    const uint64_t loads = nt_loader_count_changes().loads;
    int program_errno;
    if (loads == atomic_load(&placement.loads_seen) || !enter(&program_errno))
        return;
    atomic_store(&placement.loads_seen, loads);
    size_t size = 0;
    struct nt_placed_static *statics = nt_resolver_ask(
        &(struct nt_inquiry){.kind = NT_QUESTION_STATICS, .plan = &placement.entries.plan}, &size);
    for (size_t i = 0; i < size / sizeof *statics; i++) {
        const struct nt_address_range block = {statics[i].address, statics[i].address + statics[i].size};
        if (has_whole_page(block))
            place(block, (uint32_t)statics[i].entry, NT_ALLOCATOR_NONE);
    }
    nt_free(statics);
    leave(program_errno);
}

/**
 * Stacks with one key have one entry. A recursion has countless paths, and each new key costs a look-up. So a
 * frame counts only where it first occurs, unless the plan asks about the order of callers.
 */
static uint64_t key_of_stack(const uint64_t *stack, size_t depth)
{
    uint64_t key = atomic_load(&nt_process.code_generation), maybe_seen = 0;
    for (size_t i = 0; i < depth; i++) {
        const uint64_t bit = UINT64_C(1) << stack[i] % 64;
        bool repeated = false;
        for (size_t inner = 0; (maybe_seen & bit) && inner < i && !repeated; inner++)
            repeated = stack[inner] == stack[i];
        maybe_seen |= bit;
        if (!repeated || placement.has_ordered_callers)
            key = nt_hash_add(key, stack[i]);
    }
    return key;
}

static uint32_t entry_of_stack(uint64_t key, const uint64_t *stack, size_t depth)
{
    const uint64_t *known = nt_map_find(&placement.entry_of_stack, key);
    if (known)
        return (uint32_t)*known;
    const struct nt_inquiry inquiry = {
        .kind = NT_QUESTION_STACK, .plan = &placement.entries.plan, .stack = stack, .depth = depth};
    size_t size = 0;
    uint32_t *answer = nt_resolver_ask(&inquiry, &size);
    const uint32_t entry = size == sizeof *answer ? *answer : NO_ENTRY;
    nt_free(answer);
    uint64_t *remembered = nt_map_insert(&placement.entry_of_stack, key);
    if (remembered)
        *remembered = entry;
    return entry;
}

static bool on_allocation(const void *address, size_t size, enum nt_allocator allocator, const void *caller)
{
    const bool is_mapping = allocator == NT_ALLOCATOR_MMAP;
    const struct nt_address_range block = {(uintptr_t)address,
                                           (uintptr_t)address + (is_mapping ? nt_page_round_up(size) : size)};
    if (inside || !has_whole_page(block) || nt_thread_is_starting_mpi(nt_self))
        return false;
    if (size >= LEAST_SIZE_TO_SEEK_STATICS)
        place_new_statics();
    uint64_t stack[NT_DEEPEST_ALLOCATION_STACK];
    const size_t depth = placement.has_sites ? nt_allocations_capture_stack(nt_self, caller, stack) : 0;
    if (depth == 0)
        return false;
    const uint64_t key = key_of_stack(stack, depth);
    _Atomic uint64_t *unplanned = &hints.unplanned_stacks[key % REMEMBERED_STACKS];
    const bool known_unplanned = atomic_load(unplanned) == key;
    int program_errno;
    if ((known_unplanned && !may_meet_placed_pages(block)) || !enter(&program_errno))
        return false;
    const uint32_t entry = known_unplanned ? NO_ENTRY : entry_of_stack(key, stack, depth);
    if (entry == NO_ENTRY && !known_unplanned)
        atomic_store(unplanned, key);
    const bool placed = place(block, entry, allocator);
    leave(program_errno);
    return placed;
}

static void on_release(const void *address, size_t size)
{
    const uint64_t start = (uintptr_t)address;
    /* A block's first whole page begins within a page of its start. */
    if (!may_meet_placed_pages((struct nt_address_range){start, start + (size ? size : NT_PAGE_SIZE)}))
        return;
    int program_errno;
    /* The collector unmaps memory too, and must never wait for a thread that waits for it. */
    if ((size > 0 && !nt_self) || !enter(&program_errno))
        return;
    nt_ranges_cut(&placement.placed, start, start + size, vacate, NULL);
    for (const struct nt_range *range;
         size == 0 && (range = nt_ranges_next(&placement.placed, start)) && range->origin == start;)
        nt_ranges_cut(&placement.placed, range->start, range->end, vacate, NULL);
    leave(program_errno);
}

static void on_fork(nt_team team)
{
    place_new_statics();
    nt_team_watch_fork(&placement.entries.team, team);
}

static void place_again(uint32_t entry)
{
    struct nt_entry_state *state = &placement.entries.states[entry];
    for (const struct nt_range *range = nt_ranges_next(&placement.placed, 0); range;
         range = nt_ranges_next(&placement.placed, range->end)) {
        const struct nt_address_range block = block_of(range), pages = nt_pages_within(block);
        /* What was cut out of a block is another's now. */
        if (range->owner == entry)
            apply(pages.start == range->start && pages.end == range->end ? block : span_of(range),
                  &state->layout, state);
    }
}

static void follow_team(void)
{
    for (uint32_t entry = 0; entry < placement.entries.plan.entries.count; entry++)
        if (nt_entries_follow_team(&placement.entries, entry))
            place_again(entry);
}

static void on_team_begin(nt_team team, uint32_t index, uint32_t size)
{
    int program_errno;
    if (!nt_team_watch_wants(&placement.entries.team, team, size) || !enter(&program_errno))
        return;
    if (nt_team_watch_arrive(&placement.entries.team, team, index, size))
        follow_team();
    leave(program_errno);
}

static void on_mpi_start(bool done)
{
    int program_errno;
    if (!enter(&program_errno))
        return;
    if (nt_team_watch_mpi(&placement.entries.team, done))
        follow_team();
    leave(program_errno);
}

/** The lock's holder may be waiting for us, or be the thread whose signal handler ends the process. */
static void on_ending(struct nt_part *part)
{
    const struct timespec deadline = nt_timespec(nt_clock_read(CLOCK_REALTIME) + NT_SECOND);
    if (pthread_mutex_timedlock(&placement.lock, &deadline) != 0)
        return;
    nt_entries_report(&placement.entries, part);
    pthread_mutex_unlock(&placement.lock);
}

static bool prepare(const struct nt_setup *setup, struct nt_error *error)
{
    if (!setup->preloaded)
        return nt_fail(error, "it needs `numatrace run` or LD_PRELOAD");
    if (!nt_entries_init(&placement.entries, setup->settings.placement, error))
        return false;
    NT_VEC_EACH (entry, &placement.entries.plan.entries) {
        *(entry->target.symbol ? &placement.has_statics : &placement.has_sites) = true;
        placement.has_ordered_callers |= entry->target.place_count > 2;
    }
    /* Were the mappings to run out, the program's malloc would fail. */
    long limit;
    if (!nt_file_read_number("/proc/sys/vm/max_map_count", &limit))
        limit = USUAL_MAPPING_LIMIT;
    placement.mapping_limit = (size_t)limit / 2;
    return true;
}

/** Else a comparison of run times would take the whole job for placed. */
static void warn_of_other_ranks(const struct nt_setup *setup)
{
    if (setup->job.ranks > 1 && (setup->settings.hosts || setup->chosen.count < (uint32_t)setup->job.ranks))
        nt_event_warn("placement: only the chosen ranks apply the plan; to place all, do without --ranks and "
                      "--hosts, and add `--sampler none` if need be");
}

__attribute__((constructor)) static void start_placing(void)
{
    static const struct nt_placement_hooks hooks = {on_allocation, on_release,   on_fork,
                                                    on_team_begin, on_mpi_start, on_ending};
    if (!nt_session_start() || !nt_session_setup()->settings.placement)
        return;
    const int program_errno = errno;
    struct nt_error error;
    if (prepare(nt_session_setup(), &error)) {
        warn_of_other_ranks(nt_session_setup());
        atomic_store(&nt_current_placement_hooks, &hooks);
        place_new_statics();
    } else {
        nt_event_warn("placement: the plan is not applied: %s", error.message);
    }
    errno = program_errno;
}
