/** The second pass over a journal: it writes the event files. */
#ifndef NT_MERGE_EVENTS_H
#define NT_MERGE_EVENTS_H

#include "machine/machine.h"
#include "merge/census.h"

/**
 * Writes into the empty @p directory, from the journal @p fd of the census, and completes the summary.
 */
bool nt_events_write(struct nt_census *census, int fd, const struct nt_machine *machine,
                     const char *directory, struct nt_error *error);

#endif
