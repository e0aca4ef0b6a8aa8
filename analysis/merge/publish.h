/**
 * Puts a new archive in place, so that a kill at any moment leaves no anchor file beside files of another
 * archive. It is written in journal/staging, which becomes journal/publishing when it is whole. From then on
 * its entries only move, the anchor last, and whoever holds the lock next goes on with that.
 */
#ifndef NT_MERGE_PUBLISH_H
#define NT_MERGE_PUBLISH_H

#include "merge/files.h"

#include "base/error.h"

struct nt_file_path nt_publish_staging(const char *directory);

/** Fails if, without an anchor file, something that is no part of an archive has one of its names. */
bool nt_publish_check_names(const char *directory, struct nt_error *error);

/** Replaces the run's archive by the staged one. */
bool nt_publish(const char *directory, struct nt_error *error);

bool nt_publish_is_interrupted(const char *directory);

/** Finishes an interrupted nt_publish(), if there is one. */
bool nt_publish_resume(const char *directory, struct nt_error *error);

/** Waits until the archive is on disk. */
bool nt_publish_sync(const char *directory, struct nt_error *error);

#endif
