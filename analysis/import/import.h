/** From a perf recording to journals, of which the merge makes an archive like any other. */
#ifndef NT_IMPORT_IMPORT_H
#define NT_IMPORT_IMPORT_H

#include "base/error.h"
#include "merge/files.h"

/** For reading, or -1. */
int nt_import_open(const char *path, struct nt_error *error);

/**
 * Reads the file or pipe @p fd, and writes into the directory @p journals, which must be ours alone.
 * @p event, if not NULL, names the events whose samples get a weight. The journals' notes are also appended
 * to @p notes. An error speaks of the recording as "it", and may leave some journals behind.
 */
bool nt_import(int fd, const char *journals, const char *event, nt_names *notes, struct nt_error *error);

#endif
