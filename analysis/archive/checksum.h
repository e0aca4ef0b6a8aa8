/**
 * Checksums of an archive's files. OTF2 trusts what it reads: on a cut or damaged file it may loop, crash or
 * make up events. So it is only given bytes that are known to be as they were written. Private to this
 * folder.
 */
#ifndef NT_ARCHIVE_CHECKSUM_H
#define NT_ARCHIVE_CHECKSUM_H

#include "archive/process_tables.h"

/* All are true only if the file could be read to its end, and that is an end as OTF2 writes it. */

bool nt_checksum_file(const char *path, uint64_t *checksum);

bool nt_checksum_matches(const char *path, uint64_t expected);

/** Appends the chunks of an event file, as far as it goes, to @p chunks as those of @p thread. */
bool nt_checksum_events(const char *path, uint32_t thread, nt_chunks *chunks);

#endif
