/** A run that is not merged, read from the digests of its processes. Nothing is written. */
#ifndef NT_MERGE_PREVIEW_H
#define NT_MERGE_PREVIEW_H

#include "archive/reader.h"

struct nt_preview;

/**
 * Whether @p directory is better previewed than merged: it has digests and no archive, and its journals are
 * many, large, read-only, or still on their hosts.
 */
bool nt_preview_is_advisable(const char *directory);

/** NULL on failure. */
struct nt_preview *nt_preview_open(const char *directory, struct nt_error *error);
void nt_preview_close(struct nt_preview *preview); /**< Accepts NULL. */

const struct nt_catalog *nt_preview_catalog(const struct nt_preview *preview);

/** As nt_archive_read_samples(). */
void nt_preview_read_samples(const struct nt_preview *preview, uint32_t thread, nt_sample_visitor *visit,
                             void *context);

#endif
