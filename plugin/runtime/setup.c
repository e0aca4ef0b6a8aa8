#include "runtime/setup.h"

#include "base/clock.h"
#include "base/text.h"
#include "numatrace.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

NT_EXPORT const char *numatrace_library_version(void);

const char *numatrace_library_version(void)
{
    return NUMATRACE_VERSION;
}

char *nt_setup_find_program(void)
{
    char path[PATH_MAX];
    const ssize_t length = readlink("/proc/self/exe", path, sizeof path - 1);
    path[NT_MAX(length, 0)] = '\0';
    return nt_text_copy(length > 0 ? path : program_invocation_name);
}

/** Only a preloaded or linked library is among those that the program's own look-ups search. */
static bool is_in_global_scope(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    const bool found = program && dlsym(program, "numatrace_library_version");
    dlerror();
    return found;
}

static char *find_library_directory(void)
{
    Dl_info info;
    char path[PATH_MAX];
    if (!dladdr((const void *)nt_loader_own_image().start, &info) || !realpath(info.dli_fname, path))
        return NULL;
    return nt_text_format("%.*s", (int)(nt_path_base(path) - path - 1), path);
}

static bool copy_environment(struct nt_setup *setup)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (nt_text_starts_with(*entry, "LD_PRELOAD=") || nt_text_starts_with(*entry, "OMP_TOOL_LIBRARIES="))
            continue;
        char *copy = nt_text_copy(*entry);
        if (!copy || !NT_VEC_APPEND(&setup->environment, copy))
            return false;
    }
    return NT_VEC_APPEND(&setup->environment, NULL);
}

static void keep_warning(void *context, const char *message)
{
    struct nt_setup *setup = context;
    char *copy = nt_text_copy(message);
    if (copy && !NT_VEC_APPEND(&setup->warnings, copy))
        nt_free(copy);
}

bool nt_setup_gather(struct nt_setup *setup)
{
    char directory[PATH_MAX];
    setup->working_directory = nt_text_copy(getcwd(directory, sizeof directory) ? directory : ".");
    if (!setup->working_directory || !copy_environment(setup))
        return false;
    setup->pid = getpid();
    setup->preloaded = is_in_global_scope();
    setup->library_directory = find_library_directory();
    setup->job = nt_job_identify(setup->environment.items);
    setup->cpu_time = nt_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    setup->tls_count = nt_loader_static_tls(setup->tls, NT_COUNT_OF(setup->tls));
    nt_settings_init(&setup->settings);
    nt_settings_read(&setup->settings, setup->environment.items, keep_warning, setup);
    setup->chosen = nt_chosen_ranks_of(&setup->settings, setup->job.rank, setup->job.ranks);
    return true;
}
