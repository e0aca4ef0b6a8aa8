/**
 * MPI's shared windows. Every rank maps one at an address of its own and has its own page faults on it, but
 * only the earliest fault of all places a page.
 */
#ifndef NT_QUERY_WINDOWS_H
#define NT_QUERY_WINDOWS_H

#include "query/page_map.h"

struct nt_windows;

/** Borrows @p catalog, whose hosts are the recorded ones. NULL if the run has no shared window. */
struct nt_windows *nt_windows_create(const struct nt_catalog *catalog);
void nt_windows_destroy(struct nt_windows *windows); /**< Accepts NULL. */

static inline bool nt_sample_is_in_window(const struct nt_catalog *catalog, const struct nt_sample *sample)
{
    return catalog->objects.items[sample->object].allocator == NT_ALLOCATOR_MPI_SHARED_WINDOW &&
           nt_sample_has_page(sample);
}

/** Takes every sample and touch of every row of `threads`. */
void nt_windows_add(struct nt_windows *windows, uint32_t thread, const struct nt_sample *sample);
/** After the last of those, and before the first question. */
void nt_windows_finish(struct nt_windows *windows);

/** Who placed the page of a @p sample in a window of @p *process, which becomes the toucher's. */
struct nt_claim nt_windows_find(struct nt_windows *windows, uint32_t *process,
                                const struct nt_sample *sample);

#endif
