/** Finds where an OpenMP runtime will put its threads, by letting it start a team in a process of its own. */
#ifndef NT_MACHINE_REHEARSAL_H
#define NT_MACHINE_REHEARSAL_H

#include "format/plan_questions.h"

/** Whether @p path names the library of an OpenMP runtime. */
bool nt_is_openmp_runtime(const char *path);

/**
 * The CPUs of each thread that @p runtime starts in our environment, given the CPUs of the @p process. To
 * release with nt_free(). NULL on failure.
 */
struct nt_cpu_mask *nt_rehearse_team(const char *runtime, const struct nt_cpu_mask *process, size_t *threads);

#endif
