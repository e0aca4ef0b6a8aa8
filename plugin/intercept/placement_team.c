#include "intercept/placement_team.h"

#include "runtime/session.h"
#include "runtime/thread.h"

#include <dlfcn.h>
#include <string.h>

/**
 * libgomp has pinned the main thread before we start, so the CPUs of the process survive only in its places.
 * LLVM's runtime pins later, and a question would make it start early.
 */
static void add_places_of_libgomp(struct nt_cpu_mask *cpus)
{
    int (*place_count)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "omp_get_num_places");
    int (*cpu_count)(int) = (int (*)(int))dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    void (*list_cpus)(int, int *) = (void (*)(int, int *))dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    const bool is_libgomp = place_count && cpu_count && list_cpus && !dlsym(RTLD_DEFAULT, "__kmpc_fork_call");
    dlerror();
    for (int place = 0; is_libgomp && place < place_count(); place++) {
        const int count = cpu_count(place);
        int *listed = nt_alloc((size_t)count, sizeof *listed);
        if (listed)
            list_cpus(place, listed);
        for (int i = 0; listed && i < count; i++)
            CPU_SET_S((size_t)listed[i], sizeof *cpus, cpus->sets);
        nt_free(listed);
    }
}

void nt_team_watch_init(struct nt_team_watch *watch)
{
    sched_getaffinity(0, sizeof watch->process, watch->process.sets);
    add_places_of_libgomp(&watch->process);
}

bool nt_team_watch_mpi(struct nt_team_watch *watch, bool done)
{
    struct nt_cpu_mask cpus = {0};
    sched_getaffinity(0, sizeof cpus, cpus.sets);
    const bool bound = done && memcmp(&cpus, &watch->before_mpi, sizeof cpus) != 0;
    *(bound ? &watch->process : &watch->before_mpi) = cpus;
    return bound;
}

static bool is_outermost_fork(const struct nt_thread *thread)
{
    for (uint32_t level = 0; level + 1 < thread->depth; level++)
        if (thread->open[level].parallel)
            return false;
    return thread->identity.tid == nt_session_setup()->pid;
}

void nt_team_watch_fork(struct nt_team_watch *watch, nt_team team)
{
    if (!is_outermost_fork(nt_self))
        return;
    /* Some programs pin their threads within an early region. So we look again, ever more rarely. */
    watch->forks++;
    const bool due = (watch->forks & (watch->forks - 1)) == 0;
    atomic_store(&watch->least_size, NT_MAX(atomic_load(&watch->size) + !due, 2U));
    atomic_store(&watch->outermost, team);
}

bool nt_team_watch_wants(const struct nt_team_watch *watch, nt_team team, uint32_t size)
{
    return team && team == atomic_load(&watch->outermost) && size >= atomic_load(&watch->least_size);
}

bool nt_team_watch_arrive(struct nt_team_watch *watch, nt_team team, uint32_t index, uint32_t size)
{
    if (team != watch->arriving_team) {
        watch->arriving_team = team;
        watch->arrived = watch->arriving.count = 0;
        NT_VEC_EXTEND(&watch->arriving, size);
    }
    if (index >= watch->arriving.count ||
        sched_getaffinity(0, sizeof(struct nt_cpu_mask), watch->arriving.items[index].sets) != 0 ||
        ++watch->arrived < size)
        return false;
    const nt_cpu_masks before = watch->threads;
    watch->threads = watch->arriving;
    watch->arriving = before;
    atomic_store(&watch->size, size);
    return before.count != size ||
           memcmp(before.items, watch->threads.items, size * sizeof *before.items) != 0;
}
