/** What is known of the process when tracing starts. Nothing that the program does later changes it. */
#ifndef NT_RUNTIME_SETUP_H
#define NT_RUNTIME_SETUP_H

#include "base/loader.h"
#include "base/vec.h"
#include "format/job.h"
#include "format/settings.h"
#include "runtime/chosen_ranks.h"

#include <sys/types.h>

enum {
    NT_MOST_TLS_BLOCKS = 128
};

struct nt_setup {
    pid_t pid;
    bool preloaded; /**< Else loaded by the OpenMP runtime, too late to interpose anything. */
    char *program;
    char *working_directory;
    char *library_directory;    /**< NULL if unknown. */
    NT_VEC(char *) environment; /**< Without what would load us again; ends with NULL. */
    struct nt_settings settings;
    NT_VEC(char *) warnings; /**< Of bad settings. Only a process that keeps its trace tells them. */
    struct nt_job job;
    struct nt_chosen_ranks chosen; /**< By the launcher's variables. */
    uint64_t cpu_time;             /**< That the process had used by then. */
    struct nt_tls_block tls[NT_MOST_TLS_BLOCKS];
    size_t tls_count;
};

/** The executable's path, to release with nt_free(). NULL when memory runs out. */
char *nt_setup_find_program(void);

/** Fills all but `program`. False when memory runs out. */
bool nt_setup_gather(struct nt_setup *setup);

#endif
