/*
 * libgomp, the runtime of GCC and gfortran, has no OMPT. Its entry points are wrapped instead: each thread of
 * a team runs the region's body through a trampoline. Loops with a static schedule make no call, and go
 * unseen.
 */
#include "base/memory.h"
#include "binding.h"
#include "constructs.h"

typedef void body_function(void *);

struct region {
    void *reductions; /* First, where GOMP_parallel_reductions looks for it in the body's data. */
    body_function *body;
    void *data;
    nt_team team;
    nt_visit visit;
    struct region *outer; /* For the old interface, whose regions outlive the call that starts them. */
};

/** Code of the region that this thread is in: a call that ends a body may be a jump, and hide its caller. */
static NT_THREAD_LOCAL const void *current_body;
static NT_THREAD_LOCAL struct region *started_regions;

static void begin_member(const struct region *region)
{
    int (*thread_number)(void) =
        (int (*)(void))NT_OMP_BIND(omp_get_thread_num, (const void *)region->body).function;
    int (*team_size)(void) =
        (int (*)(void))NT_OMP_BIND(omp_get_num_threads, (const void *)region->body).function;
    if (thread_number && team_size)
        nt_event_team_begin(&nt_omp_parallel, region->team, (uint32_t)thread_number(), (uint32_t)team_size());
}

/** The join closes the barrier and the team: libgomp waits after the body has returned. */
static void trampoline(void *context)
{
    const struct region *region = context;
    const void *outer_body = current_body;
    current_body = (const void *)region->body;
    begin_member(region);
    region->body(region->data);
    nt_event_enter(&nt_omp_implicit_barrier, NULL);
    current_body = outer_body;
}

static void fork_region(struct region *region, body_function *body, void *data, unsigned threads)
{
    nt_event_openmp_started();
    *region = (struct region){.body = body, .data = data};
    region->visit = nt_event_fork(&nt_omp_parallel, (const void *)body, threads, &region->team);
}

static bool is_wanted(const struct nt_omp_target *target)
{
    if (target->has_ompt || !nt_event_tracing())
        return false;
    nt_event_tasks_unseen(target->function);
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists
#define LIST(...) , ##__VA_ARGS__

#define PARALLEL(name, parameters, arguments)                                               \
    NT_EXPORT void name(body_function *body, void *data, unsigned threads LIST parameters); \
    void name(body_function *body, void *data, unsigned threads LIST parameters)            \
    {                                                                                       \
        const struct nt_omp_target target = NT_OMP_BIND(name, (const void *)body);          \
        __typeof__(&name) real = (__typeof__(&name))target.function;                        \
        if (!is_wanted(&target)) {                                                          \
            real(body, data, threads LIST arguments);                                       \
            return;                                                                         \
        }                                                                                   \
        struct region region;                                                               \
        fork_region(&region, body, data, threads);                                          \
        real(trampoline, &region, threads LIST arguments);                                  \
        nt_event_leave(region.visit);                                                       \
    }

/* Before GCC 4.9: the caller runs its own part of the body, and then calls GOMP_parallel_end. */
#define PARALLEL_START(name, parameters, arguments)                                              \
    NT_EXPORT void name(body_function *body, void *data, unsigned threads LIST parameters);      \
    void name(body_function *body, void *data, unsigned threads LIST parameters)                 \
    {                                                                                            \
        const struct nt_omp_target target = NT_OMP_BIND(name, (const void *)body);               \
        struct region *region = is_wanted(&target) ? start_region(body, data, threads) : NULL;   \
        ((__typeof__(&name))target.function)(region ? trampoline : body, region ? region : data, \
                                             threads LIST arguments);                            \
        if (region)                                                                              \
            begin_member(region);                                                                \
    }

#define WAIT(result, name, type)                                                                     \
    NT_EXPORT result name(void);                                                                     \
    result name(void)                                                                                \
    {                                                                                                \
        const void *caller = __builtin_return_address(0);                                            \
        const struct nt_omp_target target = NT_OMP_BIND(name, current_body ? current_body : caller); \
        __attribute__((cleanup(leave), unused)) const nt_visit visit =                               \
            is_wanted(&target) ? nt_event_enter(&type, nt_omp_call_site(caller)) : 0;                \
        return ((__typeof__(&name))target.function)();                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

static struct region *start_region(body_function *body, void *data, unsigned threads)
{
    struct region *region = nt_alloc(1, sizeof *region);
    if (region) {
        fork_region(region, body, data, threads);
        region->outer = started_regions;
        started_regions = region;
    }
    return region;
}

static void leave(const nt_visit *visit)
{
    nt_event_leave(*visit);
}

#define PARALLEL_LOOP(schedule)                                                                          \
    PARALLEL(GOMP_parallel_loop_##schedule, (long from, long to, long step, long chunk, unsigned flags), \
             (from, to, step, chunk, flags))
#define PARALLEL_RUNTIME_LOOP(schedule)                                                      \
    PARALLEL(GOMP_parallel_loop_##schedule, (long from, long to, long step, unsigned flags), \
             (from, to, step, flags))
#define PARALLEL_LOOP_START(schedule)                                                                  \
    PARALLEL_START(GOMP_parallel_loop_##schedule##_start, (long from, long to, long step, long chunk), \
                   (from, to, step, chunk))

PARALLEL(GOMP_parallel, (unsigned flags), (flags))
PARALLEL(GOMP_parallel_sections, (unsigned count, unsigned flags), (count, flags))
PARALLEL_LOOP(static)
PARALLEL_LOOP(dynamic)
PARALLEL_LOOP(guided)
PARALLEL_LOOP(nonmonotonic_dynamic)
PARALLEL_LOOP(nonmonotonic_guided)
PARALLEL_RUNTIME_LOOP(runtime)
PARALLEL_RUNTIME_LOOP(nonmonotonic_runtime)
PARALLEL_RUNTIME_LOOP(maybe_nonmonotonic_runtime)
PARALLEL_START(GOMP_parallel_start, (), ())
PARALLEL_START(GOMP_parallel_sections_start, (unsigned count), (count))
PARALLEL_START(GOMP_parallel_loop_runtime_start, (long from, long to, long step), (from, to, step))
PARALLEL_LOOP_START(static)
PARALLEL_LOOP_START(dynamic)
PARALLEL_LOOP_START(guided)
WAIT(void, GOMP_barrier, nt_omp_barrier)
WAIT(bool, GOMP_barrier_cancel, nt_omp_barrier)
WAIT(void, GOMP_loop_end, nt_omp_implicit_barrier)
WAIT(bool, GOMP_loop_end_cancel, nt_omp_implicit_barrier)
WAIT(void, GOMP_sections_end, nt_omp_implicit_barrier)
WAIT(bool, GOMP_sections_end_cancel, nt_omp_implicit_barrier)
WAIT(void, GOMP_taskwait, nt_omp_taskwait)
WAIT(void, GOMP_taskgroup_end, nt_omp_taskgroup)

NT_EXPORT unsigned GOMP_parallel_reductions(body_function *body, void *data, unsigned threads,
                                            unsigned flags);

unsigned GOMP_parallel_reductions(body_function *body, void *data, unsigned threads, unsigned flags)
{
    const struct nt_omp_target target = NT_OMP_BIND(GOMP_parallel_reductions, (const void *)body);
    __typeof__(&GOMP_parallel_reductions) real = (__typeof__(&GOMP_parallel_reductions))target.function;
    if (!is_wanted(&target))
        return real(body, data, threads, flags);
    struct region region;
    fork_region(&region, body, data, threads);
    region.reductions = *(void **)data;
    const unsigned size = real(trampoline, &region, threads, flags);
    nt_event_leave(region.visit);
    return size;
}

NT_EXPORT void GOMP_parallel_end(void);

void GOMP_parallel_end(void)
{
    /* Once tracing is over, regions start without a record, so the innermost may be an outer one's. */
    struct region *region = nt_event_tracing() ? started_regions : NULL;
    const void *code = started_regions ? (const void *)started_regions->body : __builtin_return_address(0);
    if (region)
        nt_event_enter(&nt_omp_implicit_barrier, NULL);
    ((void (*)(void))NT_OMP_BIND(GOMP_parallel_end, code).function)();
    if (region) {
        nt_event_leave(region->visit);
        started_regions = region->outer;
        nt_free(region);
    }
}
