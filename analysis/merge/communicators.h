/** Unifies the processes' communicators, windows and teams. */
#ifndef NT_MERGE_COMMUNICATORS_H
#define NT_MERGE_COMMUNICATORS_H

#include "archive/writer.h"
#include "merge/summary.h"

/** Zero it, and set the ranks of `job`. */
struct nt_communicators {
    struct nt_communication job;
    struct nt_interner communicator_keys; /**< Key n is communicator n - 1; likewise for windows. */
    struct nt_interner window_keys;
};

/** Adds those of @p summary, whose threads start at row @p first_thread, and fills the maps of @p process. */
void nt_communicators_add(struct nt_communicators *all, struct nt_catalog *catalog,
                          const struct nt_summary *summary, uint32_t first_thread,
                          struct nt_archive_process *process);

void nt_communicators_free(struct nt_communicators *all);

#endif
