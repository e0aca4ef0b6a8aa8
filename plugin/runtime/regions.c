/* The events of regions, teams and MPI calls, on the thread where they happen. */
#include "runtime/placement_hooks.h"
#include "runtime/thread.h"

/*
 * An event costs the thread and the collector about a quarter of a microsecond. A thread that has used up
 * its allowance rests: for a while it only counts its calls. So calls cost under 1%, however frequent
 * they are.
 */
enum {
    CALL_BURST = 100000,
    CALLS_PER_SECOND = 20000,
    MOST_UNTIMED_POLLS = 2048,
};
#define REST (100 * NT_MILLISECOND)
/* Timing a poll costs more than the poll. Those of one type are timed no more often than this. */
#define POLL_TIMING_INTERVAL (200 * NT_MICROSECOND)

static struct nt_thread *recording_thread(void)
{
    if (NT_UNLIKELY(!nt_is_recording()))
        return NULL;
    if (NT_UNLIKELY(!nt_self))
        nt_event_thread_begin();
    return nt_self;
}

static void mark_gap(uint64_t time)
{
    uint64_t none = 0;
    if (atomic_load_explicit(&nt_process.first_gap, memory_order_relaxed) == 0)
        atomic_compare_exchange_strong(&nt_process.first_gap, &none, time);
}

/** NULL if the thread's table is full. */
static struct nt_call_count *count_of(struct nt_thread *thread, const struct nt_region_type *type)
{
    const uint64_t home = (uintptr_t)type / sizeof *type;
    for (uint64_t probe = 0; probe < NT_COUNTED_TYPES; probe++) {
        struct nt_call_count *count = &thread->counts[(home + probe) % NT_COUNTED_TYPES];
        const struct nt_region_type *held = atomic_load_explicit(&count->type, memory_order_relaxed);
        if (!held) {
            atomic_store_explicit(&count->type, type, memory_order_release);
            atomic_store_explicit(&thread->has_counts, true, memory_order_release);
        }
        if (!held || held == type)
            return count;
    }
    return NULL;
}

static void add_duration(struct nt_call_count *count, uint64_t duration)
{
    duration += atomic_load_explicit(&count->duration, memory_order_relaxed);
    atomic_store_explicit(&count->duration, duration, memory_order_relaxed);
}

static void count_call(struct nt_thread *thread, const struct nt_region_type *type, uint64_t duration)
{
    struct nt_call_count *count = count_of(thread, type);
    if (count) {
        nt_call_total_add(&count->total);
        add_duration(count, duration);
    }
}

/** The kernel's tick: a third of the cost of the exact time, and on average right for durations. */
static uint64_t coarse_now(void)
{
    return nt_clock_read(CLOCK_MONOTONIC_COARSE);
}

static void begin_quiet(struct nt_thread *thread, uint64_t time)
{
    mark_gap(time);
    struct nt_event event = {.kind = NT_EVENT_QUIET, .time = time};
    nt_thread_write(thread, &event, sizeof event, NT_SPARE_FOR_LEAVES);
    thread->quiet = true;
}

static inline nt_visit push(struct nt_thread *thread, struct nt_open_region level)
{
    if (NT_UNLIKELY(thread->depth == NT_DEEPEST_NESTING))
        return 0;
    /* Field by field: a copy of the whole would be read back before its parts had been stored. */
    struct nt_open_region *top = &thread->open[thread->depth];
    top->type = level.type;
    top->start = level.start;
    top->end = 0;
    top->in_ring = level.in_ring;
    top->parallel = level.parallel;
    return ++thread->depth;
}

/** Opens a level that is only counted, like all within it. */
static nt_visit open_counted(struct nt_thread *thread, struct nt_open_region level, uint64_t coarse_time)
{
    if (NT_UNLIKELY(!thread->quiet))
        begin_quiet(thread, nt_now());
    level.start = coarse_time;
    return push(thread, level) | NT_VISIT_ONLY_COUNTED;
}

/** Opens a level with the event at @p header, if the ring has room for it. */
static inline nt_visit open_recorded(struct nt_thread *thread, struct nt_open_region level,
                                     struct nt_event *header, size_t size)
{
    header->depth = (uint8_t)(thread->depth + 1);
    if (NT_UNLIKELY(thread->depth == NT_DEEPEST_NESTING ||
                    !nt_thread_write(thread, header, size, NT_SPARE_FOR_MEMORY)))
        return open_counted(thread, level, coarse_now());
    if (NT_UNLIKELY(nt_allowance_spend(&thread->calls, header->time, CALLS_PER_SECOND, CALL_BURST) >=
                    CALL_BURST))
        thread->resting_until = header->time + REST;
    thread->quiet = false;
    level.start = header->time;
    level.in_ring = true;
    return push(thread, level);
}

/** A worker learns of its last barrier's end so late that the time would be the serial part's. */
static bool is_timed(const struct nt_region_type *type)
{
    return type->role != NT_ROLE_OMP_IMPLICIT_BARRIER;
}

/** Whether the next level is only to be counted. If so, sets @p coarse_time. */
static inline bool is_resting(struct nt_thread *thread, const struct nt_region_type *type,
                              uint64_t *coarse_time)
{
    const bool within_counted = thread->depth > 0 && !thread->open[thread->depth - 1].in_ring;
    if (NT_LIKELY(!thread->resting_until && !within_counted))
        return false;
    *coarse_time = within_counted && !is_timed(type) ? 0 : coarse_now();
    if (*coarse_time >= thread->resting_until)
        thread->resting_until = 0;
    return within_counted || (thread->resting_until && type->role != NT_ROLE_USER);
}

/** A @p start of 0 is now. */
static inline nt_visit enter(const struct nt_region_type *type, const void *code, uint64_t start)
{
    struct nt_thread *thread = recording_thread();
    const struct nt_open_region level = {.type = type};
    uint64_t coarse_time;
    if (!thread)
        return 0;
    if (is_resting(thread, type, &coarse_time))
        return open_counted(thread, level, coarse_time);
    struct nt_region_event event = {{.kind = NT_EVENT_ENTER, .time = start ? start : nt_now()}, type, code};
    return open_recorded(thread, level, &event.header, sizeof event);
}

nt_visit nt_event_enter(const struct nt_region_type *type, const void *code)
{
    return enter(type, code, 0);
}

static struct nt_call_count *own_count_of(const struct nt_region_type *type)
{
    struct nt_thread *thread = recording_thread();
    return thread ? count_of(thread, type) : NULL;
}

uint64_t nt_event_poll_begin(const struct nt_region_type *type)
{
    const struct nt_call_count *count = own_count_of(type);
    return count && nt_call_total_wants_time(&count->total) ? nt_now() : 0;
}

/* The next is timed in any case: polls that complete something do not advance the count. */
nt_visit nt_event_poll_enter(const struct nt_region_type *type, uint64_t start)
{
    struct nt_call_count *count = own_count_of(type);
    if (count)
        count->total.untimed_until = 0;
    return enter(type, NULL, start);
}

/* A timed poll stands for all since the last such one, and their pace tells how many may follow untimed. */
void nt_event_poll_count(const struct nt_region_type *type, uint64_t start)
{
    struct nt_call_count *count = own_count_of(type);
    if (!count)
        return;
    const uint64_t call = nt_call_total_add(&count->total);
    if (!start)
        return;
    const uint64_t end = nt_now(), polls = call - count->last_timed_call;
    const uint64_t elapsed = NT_MAX(end - count->last_timed_end, 1);
    add_duration(count, NT_MIN((end - start) * polls, elapsed));
    const uint64_t untimed = NT_MIN(polls * POLL_TIMING_INTERVAL / elapsed, 2 * polls);
    count->total.untimed_until = call + NT_MIN(untimed, (uint64_t)MOST_UNTIMED_POLLS);
    count->last_timed_call = call;
    count->last_timed_end = end;
}

void nt_event_lend_total(const struct nt_region_type *type, struct nt_call_total **borrower)
{
    struct nt_call_count *count = own_count_of(type);
    if (count) {
        count->borrower = borrower;
        *borrower = &count->total;
    }
}

void nt_event_leave(nt_visit visit)
{
    struct nt_thread *thread = nt_self;
    visit &= ~(nt_visit)NT_VISIT_ONLY_COUNTED;
    if (visit == 0 || !thread || visit > thread->depth || !nt_is_recording())
        return;
    for (; thread->depth >= visit; thread->depth--) {
        const struct nt_open_region *level = &thread->open[thread->depth - 1];
        if (!level->in_ring && level->type)
            count_call(thread, level->type, is_timed(level->type) ? coarse_now() - level->start : 0);
    }
    const struct nt_open_region *outermost = &thread->open[visit - 1];
    if (!outermost->in_ring)
        return;
    struct nt_event event = {
        .kind = NT_EVENT_LEAVE, .depth = (uint8_t)visit, .time = outermost->end ? outermost->end : nt_now()};
    nt_thread_write(thread, &event, sizeof event, NT_SPARE_NOTHING);
}

static _Atomic nt_team last_team;

nt_team nt_event_latest_team(void)
{
    return atomic_load_explicit(&last_team, memory_order_relaxed);
}

nt_visit nt_event_fork(const struct nt_region_type *type, const void *code, uint32_t requested, nt_team *team)
{
    const struct nt_open_region level = {.parallel = true};
    struct nt_thread *thread = recording_thread();
    uint64_t coarse_time;
    *team = 0;
    if (!thread)
        return 0;
    if (is_resting(thread, type, &coarse_time))
        return open_counted(thread, level, coarse_time);
    struct nt_fork_event event = {{{.kind = NT_EVENT_FORK, .value = requested, .time = nt_now()}, type, code},
                                  atomic_fetch_add_explicit(&last_team, 1, memory_order_relaxed) + 1};
    const nt_visit visit = open_recorded(thread, level, &event.region.header, sizeof event);
    if (nt_visit_is_recorded(visit))
        *team = event.team;
    const struct nt_placement_hooks *hooks = nt_placement_hooks();
    if (NT_UNLIKELY(hooks))
        hooks->forked(*team);
    return visit;
}

nt_visit nt_event_team_begin(const struct nt_region_type *type, nt_team team, uint32_t index, uint32_t size)
{
    struct nt_thread *thread = recording_thread();
    if (!thread)
        return 0;
    const struct nt_placement_hooks *hooks = nt_placement_hooks();
    if (NT_UNLIKELY(hooks))
        hooks->team_begun(team, index, size);
    /* A worker comes from idling: the last join has closed whatever it left open. */
    if (index > 0)
        thread->depth = 0;
    const struct nt_open_region level = {.type = index == 0 ? type : NULL, .parallel = true};
    struct nt_team_event event = {
        {.kind = NT_EVENT_TEAM, .value = index, .time = team ? nt_now() : 0}, team, size};
    const nt_visit visit = team ? open_recorded(thread, level, &event.header, sizeof event)
                                : open_counted(thread, level, index == 0 ? coarse_now() : 0);
    if (index > 0 && !nt_visit_is_recorded(visit))
        count_call(thread, type, 0); /* A worker never learns when the region ended. */
    return visit;
}

void nt_event_transfer(const struct nt_transfer *transfer)
{
    struct nt_thread *thread = nt_self;
    if (!nt_is_recording())
        return;
    if (!thread || thread->depth == 0) {
        nt_event_transfer_missed();
        return;
    }
    struct nt_open_region *call = &thread->open[thread->depth - 1];
    if (!call->in_ring)
        return;
    const bool starts = nt_transfer_starts_something(transfer->kind);
    if (!starts && !call->end)
        call->end = nt_now();
    struct nt_transfer_event event = {{.kind = NT_EVENT_TRANSFER, .time = starts ? call->start : call->end},
                                      *transfer};
    if (!nt_thread_write(thread, &event.header, sizeof event, NT_SPARE_FOR_LEAVES))
        mark_gap(call->start);
}

void nt_event_transfer_missed(void)
{
    mark_gap(nt_now());
}

void nt_event_tasks_unseen(const void *code)
{
    if (!atomic_load_explicit(&nt_process.silent_runtime, memory_order_relaxed))
        atomic_store(&nt_process.silent_runtime, (uintptr_t)code);
}
