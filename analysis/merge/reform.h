/** Gives an archive its other form: calling contexts in place of Enter and Leave, or the reverse. */
#ifndef NT_MERGE_REFORM_H
#define NT_MERGE_REFORM_H

#include "base/error.h"

/**
 * Stages the other form of the archive in @p source, for the run in @p directory; see publish.h. The source
 * may be the staging directory itself. The caller holds the lock.
 */
bool nt_reform(const char *directory, const char *source, struct nt_error *error);

/** Removes what a killed nt_reform() left, which would stop the next one. The caller holds the lock. */
void nt_reform_remove_scratch(const char *directory);

#endif
