/** Finds the entries of two runs that are the same piece of source, across edits and builds. */
#ifndef NT_DIFF_PAIRING_H
#define NT_DIFF_PAIRING_H

#include "diff/profile.h"

#define NT_UNPAIRED SIZE_MAX

/** For each entry of @p before, the position of its partner in @p after, or NT_UNPAIRED. For nt_free(). */
size_t *nt_pair_entries(const struct nt_entries *before, const struct nt_entries *after);

#endif
