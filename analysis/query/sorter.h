/** Sorts any number of records in bounded memory: what does not fit goes to nameless files in TMPDIR. */
#ifndef NT_QUERY_SORTER_H
#define NT_QUERY_SORTER_H

#include "base/error.h"

#include <stddef.h>

/** It holds up to @p most_in_memory records of @p size bytes. @p compare is as for qsort(). */
struct nt_sorter *nt_sorter_create(size_t size, size_t most_in_memory,
                                   int (*compare)(const void *, const void *));

void nt_sorter_add(struct nt_sorter *sorter, const void *record);

/** Copies out the least record that is left; none may be added afterwards. False at the end, or a failure. */
bool nt_sorter_take(struct nt_sorter *sorter, void *record);

/** Releases @p sorter. False if its files failed, and so records were lost. */
bool nt_sorter_finish(struct nt_sorter *sorter, struct nt_error *error);

#endif
