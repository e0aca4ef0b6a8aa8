/** Puts all processes on one clock: that of the lowest rank. */
#ifndef NT_MERGE_CLOCKS_H
#define NT_MERGE_CLOCKS_H

#include "merge/roster.h"

/** Fills each entry's `clock`, unless all have the same. What cannot be mended is noted in @p catalog. */
void nt_clocks_align(struct nt_roster *roster, struct nt_catalog *catalog);

/** Likewise, but by the wall clocks alone. */
void nt_clocks_guess(struct nt_roster *roster);

#endif
