/** Finds, in the journals, what MPI guarantees about the order of moments on different clocks. */
#ifndef NT_MERGE_CAUSALITY_H
#define NT_MERGE_CAUSALITY_H

#include "merge/clock_fit.h"
#include "merge/roster.h"

/**
 * Appends to @p precedences. @p entry_clocks has the clock of each entry. In a large job only the first ranks
 * of each clock are read; the result is the number of those that were left out.
 */
size_t nt_causality_gather(const struct nt_roster *roster, const uint32_t *entry_clocks, size_t clocks,
                           nt_precedences *precedences);

#endif
