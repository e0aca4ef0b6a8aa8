/** The serial step of a merge: one archive from converted parts. */
#ifndef NT_MERGE_UNIFY_H
#define NT_MERGE_UNIFY_H

#include "merge/roster.h"

/** Writes an archive of the measured @p parts into the empty @p directory. */
bool nt_unify(const nt_parts *parts, const char *directory, struct nt_error *error);

/** Once all of @p roster is folded into @p catalog: fills in the run, and looks up the names. */
void nt_unify_finish_catalog(struct nt_catalog *catalog, const struct nt_roster *roster);

#endif
