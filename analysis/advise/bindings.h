/** Where the threads of the recorded run were allowed to run, and how to launch them better. */
#ifndef NT_ADVISE_BINDINGS_H
#define NT_ADVISE_BINDINGS_H

#include "advise/study.h"

/** Adds 1 to @p cpus for each CPU that @p thread may use; nothing if that is unknown. */
void nt_add_allowed_cpus(const struct nt_study *study, uint32_t thread, struct nt_histogram *cpus);

/** The nodes with memory that the keys of @p cpus are local to, with the number of those CPUs. */
struct nt_histogram nt_nodes_of_cpus(const struct nt_machine *machine, const struct nt_histogram *cpus);
size_t nt_machine_known_cpus(const struct nt_machine *machine);

/**
 * Whether a busy thread of @p process is free to change its node. A host of one node cannot show that, so
 * there a prediction takes the freedom to use any core for it.
 */
bool nt_process_is_unpinned(const struct nt_study *study, uint32_t process);

/** A sentence on how to start ranks like @p process so that each thread has a core. For nt_free(). */
char *nt_launch_advice(const struct nt_study *study, uint32_t process);

#endif
