/** Folds the processes' catalogs into the job's, in which equal things are one row. */
#ifndef NT_MERGE_FOLD_H
#define NT_MERGE_FOLD_H

#include "archive/writer.h"
#include "merge/roster.h"

/** The tables whose rows processes share. Each refers only to itself and to those before it. */
enum nt_shared_table {
    NT_SHARED_MODULES,
    NT_SHARED_FRAMES,
    NT_SHARED_REGIONS,
    NT_SHARED_CONTEXTS,
    NT_SHARED_OBJECTS,
    NT_SHARED_COUNT
};

/** Zero it, and set `catalog`. */
struct nt_fold {
    struct nt_catalog *catalog;
    struct nt_interner rows[NT_SHARED_COUNT]; /**< Key n holds the columns of row n. */
    struct nt_interner curves;                /**< Key n + 1 tells the controllers of curve n. */
    struct nt_map hosts;                      /**< From a name to its row + 1. */
};

/** Adds a process. Of @p process it fills `regions`, `curves`, and `tables` but for chunks and clock. */
void nt_fold_process(struct nt_fold *fold, const struct nt_roster_entry *entry,
                     const struct nt_summary *summary, struct nt_archive_process *process);

/** Releases what nt_fold_process() has filled. */
void nt_fold_release(struct nt_archive_process *process);

void nt_fold_free(struct nt_fold *fold);

#endif
