/** Follows a recording's processes and threads through time. Each process with samples gets a journal. */
#ifndef NT_IMPORT_TASKS_H
#define NT_IMPORT_TASKS_H

#include "import/part.h"

enum {
    /** Samples can follow an exit: in the kernel, or from a trace. So this many ended processes are kept. */
    NT_LINGERING_PROCESSES = 256
};

/** Start with zeros and the setting. */
struct nt_tasks {
    const struct nt_part_setting *setting;
    struct nt_map processes;           /**< By pid. */
    struct nt_map owners;              /**< From the id of a thread to that of its process. */
    NT_VEC(struct nt_running) running; /**< By CPU. */
    uint32_t ended[NT_LINGERING_PROCESSES];
    uint64_t endings;
    uint64_t parts;
    size_t mappings; /**< Of all processes. */
    /** The first journal stays open to the end, to take what concerns the whole recording. NULL without
     * samples. */
    struct nt_imported_part *first_part;
    const char *first_program; /**< Once its process is gone. */
    /* Counts of samples. */
    uint64_t samples, weighed, addressed, with_cpu, with_node;
};

void nt_tasks_free(struct nt_tasks *tasks);

/** Happenings must come in time order. */
bool nt_tasks_follow(struct nt_tasks *tasks, const struct nt_happening *happening, struct nt_error *error);

/** Ends all journals. */
bool nt_tasks_finish(struct nt_tasks *tasks, struct nt_error *error);

#endif
