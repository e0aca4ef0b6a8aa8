/* The runtime itself is the only exact reader of OMP_PLACES, KMP_AFFINITY, GOMP_CPU_AFFINITY and the like. */
#include "machine/rehearsal.h"

#include "base/memory.h"
#include "base/text.h"
#include "machine/isolation.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 20,
    HARD_PAUSE = 2, /* omp_pause_hard */
};

struct request {
    const char *runtime;
    const struct nt_cpu_mask *process;
};

struct team {
    size_t size;
    struct nt_cpu_mask threads[];
};

struct stage {
    int (*thread_number)(void);
    int (*team_size)(void);
    struct team *team;
};

bool nt_is_openmp_runtime(const char *path)
{
    static const char *const names[] = {"libgomp", "libomp", "libiomp5", "libnvomp"};
    const char *name = nt_path_base(path);
    for (size_t i = 0; i < NT_COUNT_OF(names); i++)
        if (nt_text_starts_with(name, names[i]) && strchr(".-", name[strlen(names[i])]))
            return true;
    return false;
}

static void note_thread(void *context)
{
    const struct stage *stage = context;
    const int number = stage->thread_number();
    if (number == 0)
        stage->team->size = (size_t)stage->team_size();
    sched_getaffinity(0, sizeof(struct nt_cpu_mask), stage->team->threads[number].sets);
}

static void *rehearse(const void *input, size_t *size)
{
    const struct request *request = input;
    alarm(PATIENCE_SECONDS);
    setenv("OMP_TOOL", "disabled", 1);
    sched_setaffinity(0, sizeof *request->process, request->process->sets);
    void *runtime = dlopen(request->runtime, RTLD_LAZY);
    if (!runtime)
        return NULL;
    /* All runtimes have libgomp's entry point. */
    void (*parallel)(void (*)(void *), void *, unsigned, unsigned) =
        (__typeof__(parallel))dlsym(runtime, "GOMP_parallel");
    int (*most_threads)(void) = (int (*)(void))dlsym(runtime, "omp_get_max_threads");
    int (*pause_runtime)(int) = (int (*)(int))dlsym(runtime, "omp_pause_resource_all");
    struct stage stage = {(int (*)(void))dlsym(runtime, "omp_get_thread_num"),
                          (int (*)(void))dlsym(runtime, "omp_get_num_threads"), NULL};
    if (!parallel || !most_threads || !stage.thread_number || !stage.team_size)
        return NULL;
    *size = sizeof *stage.team + (size_t)most_threads() * sizeof *stage.team->threads;
    stage.team = nt_alloc(1, *size);
    parallel(note_thread, &stage, 0, 0);
    if (pause_runtime) /* LLVM's runtime would leave a file in /dev/shm. */
        pause_runtime(HARD_PAUSE);
    return stage.team;
}

struct nt_cpu_mask *nt_rehearse_team(const char *runtime, const struct nt_cpu_mask *process, size_t *threads)
{
    struct team *team = nt_run_isolated(rehearse, &(struct request){runtime, process}, NULL);
    if (!team)
        return NULL;
    *threads = team->size;
    return memmove(team, team->threads, team->size * sizeof *team->threads);
}
