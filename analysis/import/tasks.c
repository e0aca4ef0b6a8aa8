#include "import/tasks.h"

enum {
    MOST_PROCESSES = 1 << 17, /**< That are known at one time, and that have samples. */
    MOST_THREADS = 1 << 22,   /**< As many as Linux has ids. */
    MOST_MAPPINGS = 1 << 22,
};

struct nt_running {
    uint64_t since;
    uint32_t tid;
    bool known;
};

struct thread {
    struct nt_extent stack; /**< Empty if unknown. */
    uint32_t slot;
    bool has_slot;
    bool ended;
};

struct process {
    uint32_t pid;
    const char *name;
    const char *program; /**< The first file that it mapped as code, or NULL. */
    struct nt_space space;
    struct nt_map threads; /**< By id. An ended one stays for late samples, until another has ended. */
    uint32_t last_ended;
    size_t live_threads;
    struct nt_imported_part *part; /**< NULL until its first sample. */
};

static void *pointer_at(const struct nt_map *map, uint64_t key)
{
    const uint64_t *value = nt_map_find(map, key);
    return value ? (void *)(uintptr_t)*value : NULL;
}

static void clear_space(struct nt_tasks *tasks, struct process *process)
{
    tasks->mappings -= process->space.mappings.ranges.count;
    nt_space_free(&process->space);
    if (process->part)
        nt_objects_release(&process->part->objects, 0, 0, UINT64_MAX);
}

static void destroy_process(struct nt_tasks *tasks, struct process *process)
{
    size_t cursor = 0;
    for (const struct nt_map_entry *thread; (thread = nt_map_next(&process->threads, &cursor));)
        nt_free((void *)(uintptr_t)thread->value);
    nt_map_free(&process->threads);
    clear_space(tasks, process);
    if (process->part != tasks->first_part)
        nt_imported_part_destroy(process->part);
    nt_free(process);
}

void nt_tasks_free(struct nt_tasks *tasks)
{
    size_t cursor = 0;
    for (const struct nt_map_entry *process; (process = nt_map_next(&tasks->processes, &cursor));)
        destroy_process(tasks, (struct process *)(uintptr_t)process->value);
    nt_imported_part_destroy(tasks->first_part);
    nt_map_free(&tasks->processes);
    nt_map_free(&tasks->owners);
    NT_VEC_FREE(&tasks->running);
}

static bool finish_process(struct nt_tasks *tasks, const struct process *process, struct nt_error *error)
{
    const char *program = process->program ? process->program : process->name;
    if (process->part && process->part == tasks->first_part)
        tasks->first_program = program;
    else if (process->part)
        return nt_imported_part_finish(process->part, program, error);
    return true;
}

static bool retire(struct nt_tasks *tasks, struct process *process, struct nt_error *error)
{
    const bool finished = finish_process(tasks, process, error);
    nt_map_remove(&tasks->processes, process->pid);
    destroy_process(tasks, process);
    return finished;
}

static struct process *process_of(struct nt_tasks *tasks, uint32_t pid)
{
    struct process *process = pointer_at(&tasks->processes, pid);
    if (!process) {
        process = nt_alloc(1, sizeof *process);
        process->pid = pid;
        process->name = pid == 0 ? "[idle]" : "[unknown]";
        *nt_map_insert(&tasks->processes, pid) = (uintptr_t)process;
    }
    return process;
}

static struct thread *thread_of(struct nt_tasks *tasks, struct process *process, uint32_t tid)
{
    struct thread *thread = pointer_at(&process->threads, tid);
    if (!thread) {
        thread = nt_alloc(1, sizeof *thread);
        *nt_map_insert(&process->threads, tid) = (uintptr_t)thread;
        *nt_map_insert(&tasks->owners, tid) = process->pid;
        process->live_threads++;
    }
    return thread;
}

static void forget_if_ended(struct process *process, uint32_t tid)
{
    struct thread *thread = pointer_at(&process->threads, tid);
    if (thread && thread->ended) {
        nt_map_remove(&process->threads, tid);
        nt_free(thread);
    }
}

static void give_slot(struct process *process, struct thread *thread, uint32_t tid)
{
    struct nt_imported_part *part = process->part;
    thread->has_slot = true;
    if (tid == process->pid)
        return;
    nt_slots_take(&part->slots, NT_THREAD_OTHER, tid, &thread->slot);
    nt_objects_allocate(&part->objects,
                        &(struct nt_allocation){.address = thread->stack.start,
                                                .size = thread->stack.end - thread->stack.start,
                                                .object = nt_objects_of_stack(&part->objects, thread->slot)});
}

static uint32_t sampled_thread(const struct nt_tasks *tasks, const struct nt_happening *sample)
{
    if (sample->kind != NT_HAPPENING_SAMPLE_OF_CPU || sample->cpu >= tasks->running.count)
        return sample->tid;
    const struct nt_running *running = &tasks->running.items[sample->cpu];
    if (!running->known)
        return sample->tid;
    return running->since <= sample->time ? running->tid : NT_PERF_NO_TASK;
}

static bool follow_sample(struct nt_tasks *tasks, const struct nt_happening *happening,
                          struct nt_error *error)
{
    const uint32_t tid = sampled_thread(tasks, happening);
    const uint64_t *owner = happening->pid == NT_PERF_NO_TASK ? nt_map_find(&tasks->owners, tid) : NULL;
    struct process *process = process_of(tasks, owner                               ? (uint32_t)*owner
                                                : happening->pid == NT_PERF_NO_TASK ? tid
                                                                                    : happening->pid);
    if (!process->part)
        process->part =
            nt_imported_part_create(tasks->setting, process->pid, tasks->parts++, happening->time);
    if (!tasks->first_part)
        tasks->first_part = process->part;
    struct thread *thread = thread_of(tasks, process, tid);
    if (!thread->has_slot)
        give_slot(process, thread, tid);

    const struct nt_hardware_sample *access = &happening->sample.access;
    tasks->samples++;
    tasks->weighed += happening->sample.weighed;
    tasks->addressed += access->address != 0;
    tasks->with_cpu += happening->cpu != NT_NO_CPU;
    tasks->with_node +=
        nt_recording_node_at(tasks->setting->recording, access->physical_address) != NT_NO_NODE;
    return nt_imported_part_add_sample(process->part, &process->space, thread->slot, happening, error);
}

static void follow_mapping(struct nt_tasks *tasks, const struct nt_happening *happening)
{
    const struct nt_mapped *mapped = &happening->mapping;
    if (mapped->kernel) {
        nt_images_add_kernel(tasks->setting->images, mapped);
        return;
    }
    struct process *process = process_of(tasks, happening->pid);
    const size_t before = process->space.mappings.ranges.count;
    const struct nt_extent changed = nt_space_map(&process->space, tasks->setting->images, mapped);
    tasks->mappings += process->space.mappings.ranges.count - before;
    if (process->part && changed.start < changed.end)
        nt_objects_release(&process->part->objects, 0, changed.start, changed.end - changed.start);
    if (!process->program && mapped->executable && mapped->path[0] == '/' && mapped->path[1] != '/')
        process->program = mapped->path;
}

static void start_thread(struct nt_tasks *tasks, struct process *process, uint32_t tid)
{
    forget_if_ended(process, tid);
    thread_of(tasks, process, tid)->stack = process->space.fresh_stack;
    process->space.fresh_stack = (struct nt_extent){0};
}

static bool follow_fork(struct nt_tasks *tasks, const struct nt_happening *fork, struct nt_error *error)
{
    const bool is_thread = fork->tid != fork->pid || fork->fork.parent == fork->pid;
    struct process *earlier = is_thread ? NULL : pointer_at(&tasks->processes, fork->pid);
    /* Its pid is in use again. If it seems to live, records without a time have come early. */
    if (earlier && earlier->live_threads == 0 && earlier->threads.count > 0 && !retire(tasks, earlier, error))
        return false;
    struct process *child = process_of(tasks, fork->pid);
    const struct process *parent = pointer_at(&tasks->processes, fork->fork.parent);
    /* Older versions of perf do not mark the forks that they make up, but give them no time. */
    if (!is_thread && parent && fork->fork.inherits && fork->time && child->space.mappings.list.count == 0) {
        child->name = parent->name;
        child->program = parent->program;
        nt_space_copy(&child->space, &parent->space);
        tasks->mappings += child->space.mappings.ranges.count;
    }
    start_thread(tasks, child, fork->tid);
    return true;
}

static void follow_name(struct nt_tasks *tasks, const struct nt_happening *happening)
{
    struct process *process = process_of(tasks, happening->pid);
    if (happening->kind == NT_HAPPENING_EXEC) {
        clear_space(tasks, process);
        process->program = NULL;
        forget_if_ended(process, happening->tid);
    }
    thread_of(tasks, process, happening->tid);
    if (happening->tid == happening->pid && *happening->name)
        process->name = happening->name;
}

static bool follow_exit(struct nt_tasks *tasks, const struct nt_happening *exit, struct nt_error *error)
{
    struct process *process = process_of(tasks, exit->pid);
    struct thread *thread = thread_of(tasks, process, exit->tid);
    if (thread->ended)
        return true;
    forget_if_ended(process, process->last_ended);
    process->last_ended = exit->tid;
    thread->ended = true;
    if (thread->has_slot)
        nt_slots_hand_back(&process->part->slots, thread->slot);
    if (--process->live_threads > 0)
        return true;
    uint32_t *place = &tasks->ended[tasks->endings % NT_LINGERING_PROCESSES];
    struct process *oldest =
        tasks->endings++ >= NT_LINGERING_PROCESSES ? pointer_at(&tasks->processes, *place) : NULL;
    *place = exit->pid;
    return !oldest || oldest->live_threads > 0 || retire(tasks, oldest, error);
}

static void follow_switch(struct nt_tasks *tasks, const struct nt_happening *happening)
{
    if (happening->cpu == NT_NO_CPU)
        return;
    if (tasks->running.count <= happening->cpu)
        NT_VEC_EXTEND(&tasks->running, happening->cpu + 1 - tasks->running.count);
    tasks->running.items[happening->cpu] = (struct nt_running){happening->time, happening->tid, true};
    *nt_map_insert(&tasks->owners, happening->tid) = happening->pid;
}

static bool is_within_limits(const struct nt_tasks *tasks, struct nt_error *error)
{
    if (tasks->processes.count > MOST_PROCESSES || tasks->parts > MOST_PROCESSES)
        return nt_fail(error, "it has more than %d processes; record fewer, or for a shorter time",
                       MOST_PROCESSES);
    return (tasks->owners.count <= MOST_THREADS && tasks->mappings <= MOST_MAPPINGS) ||
           nt_fail(error, "it has more than %d threads, or %d mappings at one time; record fewer processes",
                   MOST_THREADS, MOST_MAPPINGS);
}

bool nt_tasks_follow(struct nt_tasks *tasks, const struct nt_happening *happening, struct nt_error *error)
{
    if (!is_within_limits(tasks, error))
        return false;
    switch (happening->kind) {
    case NT_HAPPENING_SAMPLE:
    case NT_HAPPENING_SAMPLE_OF_CPU:
        return follow_sample(tasks, happening, error);
    case NT_HAPPENING_FORK:
        return follow_fork(tasks, happening, error);
    case NT_HAPPENING_EXIT:
        return follow_exit(tasks, happening, error);
    case NT_HAPPENING_MAPPING:
        follow_mapping(tasks, happening);
        break;
    case NT_HAPPENING_NAME:
    case NT_HAPPENING_EXEC:
        follow_name(tasks, happening);
        break;
    case NT_HAPPENING_SWITCH:
        follow_switch(tasks, happening);
        break;
    }
    return true;
}

bool nt_tasks_finish(struct nt_tasks *tasks, struct nt_error *error)
{
    size_t cursor = 0;
    for (const struct nt_map_entry *process; (process = nt_map_next(&tasks->processes, &cursor));)
        if (!finish_process(tasks, (const struct process *)(uintptr_t)process->value, error))
            return false;
    return !tasks->first_part || nt_imported_part_finish(tasks->first_part, tasks->first_program, error);
}
