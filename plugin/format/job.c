#include "format/job.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "format/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_ANCESTORS = 16,
    LONGEST_COMMAND = 1 << 20
};

struct launcher {
    const char *rank;
    const char *size;
    const char *required; /* A further variable that must be set, or NULL. */
    const char *keys[5];  /* Whichever of these are set name the job. */
};

/* Innermost first: mpirun within a Slurm job passes on Slurm's variables, but they describe its daemons. */
static const struct launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     NULL,
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}},
    {"PALS_RANKID", "PMI_SIZE", NULL, {"PALS_APID"}},
    {"PMI_RANK",
     "PMI_SIZE",
     NULL,
     {"PMI_JOBID", "PMI_KVSNAME", "FLUX_JOB_ID", "SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL, {"FLUX_JOB_ID"}},
    /* A batch script has SLURM_PROCID too, but is no step. */
    {"SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_STEP_ID",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
    {"SLURM_PROCID",
     "SLURM_NTASKS",
     "SLURM_STEP_ID",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_STEPID", {"SLURM_JOB_ID", "SLURM_STEPID", "SLURM_RESTART_COUNT"}},
    {"PMIX_RANK", "JSM_NAMESPACE_SIZE", NULL, {"PMIX_NAMESPACE", "LSB_JOBID"}},
};

static const char *const bystanders[] = {
    /* Shells. */
    "sh",
    "bash",
    "dash",
    "ash",
    "zsh",
    "zsh5",
    "ksh",
    "ksh93",
    "mksh",
    "csh",
    "bsd-csh",
    "tcsh",
    "fish",
    "busybox",
    /* Launchers and their daemons. */
    "mpirun",
    "mpiexec",
    "orterun",
    "orted",
    "prterun",
    "prte",
    "prted",
    "prun",
    "mpiexec.hydra",
    "hydra_pmi_proxy",
    "hydra_bstrap_proxy",
    "srun",
    "salloc",
    "sbatch",
    "aprun",
    "jsrun",
    "flux",
    "ssh",
    "rsh",
    /* Programs that run the rest of their command line. */
    "env",
    "time",
    "timeout",
    "nice",
    "nohup",
    "setsid",
    "stdbuf",
    "xargs",
    "flock",
    "make",
    "taskset",
    "numactl",
    "hwloc-bind",
    "likwid-lua",
    "chrt",
    "ionice",
    "prlimit",
    "setarch",
    "setpriv",
    "chroot",
    "unshare",
    "nsenter",
    "bwrap",
    "singularity",
    "apptainer",
    "starter",
    "gdb",
    "strace",
    "ltrace",
    "perf",
};

/** NULL if it is unset or empty. */
static const char *value_in(char *const *environment, const char *name)
{
    const size_t length = strlen(name);
    for (; *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return (*environment)[length + 1] ? *environment + length + 1 : NULL;
    return NULL;
}

/** -1 unless the variable holds a number. */
static int32_t number_in(char *const *environment, const char *name)
{
    const char *text = value_in(environment, name);
    char *end;
    const long number = text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= INT32_MAX && !*end ? (int32_t)number : -1;
}

static uint64_t add_text(uint64_t key, const char *text)
{
    return text ? nt_hash_add(key, nt_hash_bytes(text, strlen(text))) : key;
}

static char *read_of_process(long pid, const char *file, size_t *size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", pid, file);
    return nt_file_read(path, LONGEST_COMMAND, size);
}

static long parent_of(long pid)
{
    char *status = read_of_process(pid, "status", NULL);
    const char *field = status ? strstr(status, "\nPPid:") : NULL;
    const long parent = field ? strtol(field + strlen("\nPPid:"), NULL, 10) : 0;
    nt_free(status);
    return parent;
}

/** Hydra names its job in no variable, but tells each host's proxy the address of mpiexec. 0 if none. */
static uint64_t hydra_key(void)
{
    uint64_t key = 0;
    long pid = getppid();
    for (int step = 0; !key && pid > 1 && step < MOST_ANCESTORS; step++, pid = parent_of(pid)) {
        size_t size = 0;
        char *words = read_of_process(pid, "cmdline", &size);
        const bool is_proxy = words && strstr(nt_path_base(words), "pmi_proxy");
        for (const char *word = words, *next; is_proxy && (next = word + strlen(word) + 1) < words + size;
             word = next)
            if (strcmp(word, "--control-port") == 0 || strcmp(word, "--pgid") == 0)
                key = add_text(key, next);
        if (is_proxy && !key) /* Intel's proxies form a tree, so their addresses differ. */
            key = add_text(1, getenv("I_MPI_HYDRA_UUID"));
        nt_free(words);
    }
    return key;
}

static uint64_t key_of(const struct launcher *launcher, char *const *environment)
{
    uint64_t key = strcmp(launcher->rank, "PMI_RANK") == 0 ? hydra_key() : 0;
    for (size_t i = 0; i < NT_COUNT_OF(launcher->keys) && launcher->keys[i]; i++)
        key = add_text(key, value_in(environment, launcher->keys[i]));
    /* With nothing better, ranks that one process started belong together. */
    return key > 1 ? key : nt_hash_mix((uint64_t)getppid());
}

struct nt_job nt_job_identify(char *const *environment)
{
    struct nt_job job = {.rank = -1, .is_target = number_in(environment, NT_TARGET_VARIABLE) == getpid()};
    for (const struct launcher *launcher = launchers; launcher < launchers + NT_COUNT_OF(launchers);
         launcher++) {
        const int32_t rank = number_in(environment, launcher->rank),
                      ranks = number_in(environment, launcher->size);
        if (rank < 0 || (launcher->required && !value_in(environment, launcher->required)))
            continue;
        if (ranks < 0 && launcher->required)
            continue;
        job.rank = rank;
        job.ranks = ranks > rank ? ranks : 0;
        /* A step of one task may be an interactive shell, in which many unrelated programs run. */
        if (job.ranks != 1)
            job.key = key_of(launcher, environment);
        break;
    }
    if (!job.key)
        job.key = add_text(0, value_in(environment, NT_JOB_VARIABLE));
    if (!job.key)
        job.key = nt_hash_add((uint64_t)getpid(), nt_clock_read(CLOCK_REALTIME));
    return job;
}

bool nt_job_is_bystander(const char *program_name)
{
    for (size_t i = 0; i < NT_COUNT_OF(bystanders); i++)
        if (strcmp(program_name, bystanders[i]) == 0)
            return true;
    return false;
}
