/* The OMPT tool, for LLVM's, Intel's and other runtimes that have that interface. */
#include "base/vec.h"
#include "constructs.h"
#include "interface.h"

/**
 * A construct that the thread is in. Runtimes leave out some ends and send others late, so an end is matched
 * by its key, and closes whatever is still open within.
 */
struct scope {
    const void *key; /* The region's type; for an explicit task, the task that it suspended. */
    nt_visit visit;
};

struct scopes {
    NT_VEC(struct scope) open;
};

/* Only their addresses matter, as keys. */
static const char team_key, fork_key;

static NT_THREAD_LOCAL struct scopes scopes;

static void begin(const void *key, nt_visit visit)
{
    if (!NT_VEC_APPEND(&scopes.open, (struct scope){key, visit}))
        nt_event_leave(visit);
}

/** False if no such scope is open within the innermost team. */
static bool end(const void *key)
{
    for (size_t level = scopes.open.count; level-- > 0;) {
        const struct scope *scope = &scopes.open.items[level];
        if (scope->key == key) {
            nt_event_leave(scope->visit);
            scopes.open.count = level;
            return true;
        }
        if (scope->key == &team_key && key != &fork_key)
            break;
    }
    return false;
}

static void pass(const struct nt_region_type *type, int endpoint, const void *return_address)
{
    if (!type || !nt_event_tracing())
        return;
    if (endpoint == OMPT_SCOPE_BEGIN)
        begin(type, nt_event_enter(type, nt_omp_call_site(return_address)));
    else if (endpoint == OMPT_SCOPE_END)
        end(type);
}

static void on_thread_begin(int kind, union ompt_data *thread)
{
    (void)kind, (void)thread;
    nt_event_thread_begin();
}

static void on_thread_end(union ompt_data *thread)
{
    (void)thread;
    if (nt_event_tracing())
        NT_VEC_FREE(&scopes.open);
}

static void on_parallel_begin(union ompt_data *task, const void *frame, union ompt_data *parallel,
                              unsigned requested, int flags, const void *return_address)
{
    (void)task, (void)frame, (void)flags;
    parallel->value = 0;
    if (nt_event_tracing())
        begin(&fork_key,
              nt_event_fork(&nt_omp_parallel, nt_omp_call_site(return_address), requested, &parallel->value));
}

static void on_parallel_end(union ompt_data *parallel, union ompt_data *task, int flags,
                            const void *return_address)
{
    (void)parallel, (void)task, (void)flags, (void)return_address;
    end(&fork_key);
}

/**
 * The forking thread has just written @p parallel, so a worker would wait for that cache line. While regions
 * are only counted it need not: if none has been recorded since its last, neither is this one.
 */
static nt_team team_of(const union ompt_data *parallel, unsigned index)
{
    static NT_THREAD_LOCAL nt_team latest_when_unrecorded;
    if (index > 0 && latest_when_unrecorded && latest_when_unrecorded == nt_event_latest_team())
        return 0;
    const nt_team team = parallel ? parallel->value : 0;
    latest_when_unrecorded = team ? 0 : nt_event_latest_team();
    return team;
}

static void on_implicit_task(int endpoint, union ompt_data *parallel, union ompt_data *task, unsigned size,
                             unsigned index, int flags)
{
    (void)task;
    if ((flags & OMPT_TASK_INITIAL) || !nt_event_tracing())
        return;
    if (endpoint == OMPT_SCOPE_END) {
        end(&team_key);
        return;
    }
    if (index > 0)
        scopes.open.count = 0;
    begin(&team_key, nt_event_team_begin(&nt_omp_parallel, team_of(parallel, index), index, size));
}

static void on_work(int kind, int endpoint, union ompt_data *parallel, union ompt_data *task, uint64_t count,
                    const void *return_address)
{
    (void)parallel, (void)task, (void)count;
    const bool is_loop =
        kind == OMPT_WORK_LOOP || (kind >= OMPT_WORK_LOOP_STATIC && kind <= OMPT_WORK_LOOP_OTHER);
    pass(is_loop                      ? &nt_omp_loop
         : kind == OMPT_WORK_SECTIONS ? &nt_omp_sections
                                      : NULL,
         endpoint, return_address);
}

static const struct nt_region_type *type_of_wait(int kind)
{
    switch (kind) {
    case OMPT_SYNC_BARRIER:
    case OMPT_SYNC_BARRIER_EXPLICIT:
        return &nt_omp_barrier;
    case OMPT_SYNC_TASKWAIT:
        return &nt_omp_taskwait;
    case OMPT_SYNC_TASKGROUP:
        return &nt_omp_taskgroup;
    case OMPT_SYNC_REDUCTION:
        return NULL;
    default: /* The numbers of the implicit barriers differ between versions. */
        return &nt_omp_implicit_barrier;
    }
}

static void on_wait(int kind, int endpoint, union ompt_data *parallel, union ompt_data *task,
                    const void *return_address)
{
    (void)parallel, (void)task;
    pass(type_of_wait(kind), endpoint, return_address);
}

/** A thread that waits runs tasks meanwhile, and that time is work. */
static void on_task_schedule(union ompt_data *prior, int status, union ompt_data *next)
{
    if (next && nt_event_tracing() && !end(next) && (status == OMPT_TASK_SWITCH || status == OMPT_TASK_YIELD))
        begin(prior, nt_event_enter(&nt_omp_task, NULL));
}

static int initialize(ompt_lookup *lookup, int device, union ompt_data *tool)
{
    (void)device, (void)tool;
    int (*set_callback)(int, ompt_function *) = (int (*)(int, ompt_function *))lookup("ompt_set_callback");
    if (!set_callback)
        return 0;
    nt_event_openmp_started();
    set_callback(OMPT_THREAD_BEGIN, (ompt_function *)on_thread_begin);
    set_callback(OMPT_THREAD_END, (ompt_function *)on_thread_end);
    set_callback(OMPT_PARALLEL_BEGIN, (ompt_function *)on_parallel_begin);
    set_callback(OMPT_PARALLEL_END, (ompt_function *)on_parallel_end);
    set_callback(OMPT_IMPLICIT_TASK, (ompt_function *)on_implicit_task);
    set_callback(OMPT_WORK, (ompt_function *)on_work);
    set_callback(OMPT_SYNC_REGION_WAIT, (ompt_function *)on_wait);
    set_callback(OMPT_TASK_SCHEDULE, (ompt_function *)on_task_schedule);
    return 1;
}

/* The trace does not end here: a hard pause calls this in mid-run, and exit() in a region never does. */
static void finalize(union ompt_data *tool)
{
    (void)tool;
}

NT_EXPORT struct ompt_start_result *ompt_start_tool(unsigned version, const char *runtime);

struct ompt_start_result *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static struct ompt_start_result result = {.initialize = initialize, .finalize = finalize};
    return nt_event_tracing() ? &result : NULL;
}
