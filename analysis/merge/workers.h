/** Runs work in silent child processes: in parallel, and so that a crash in a library ends in a message. */
#ifndef NT_MERGE_WORKERS_H
#define NT_MERGE_WORKERS_H

#include "base/error.h"

#include <stddef.h>

/**
 * Calls @p work for each item below @p items, on as many CPUs as the caller may use, until one fails. What it
 * changes in memory is lost. The workers die with the caller.
 */
bool nt_workers_run(size_t items, bool (*work)(const void *context, size_t item, struct nt_error *error),
                    const void *context, struct nt_error *error);

#endif
