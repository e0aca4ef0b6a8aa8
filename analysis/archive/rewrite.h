/**
 * Turns an archive of one form into the other. Calling contexts need the functions that were inlined, which
 * are known only once an archive is unified; so they are made from one, and never from journals.
 */
#ifndef NT_ARCHIVE_REWRITE_H
#define NT_ARCHIVE_REWRITE_H

#include "archive/reader.h"

bool nt_archive_has_calling_contexts(const struct nt_archive *archive);

/**
 * Writes all of @p source into @p directory, or fails. That and @p scratch exist and are empty, and the
 * caller removes the latter. After a failure, OTF2 must not be used again.
 */
bool nt_archive_rewrite(struct nt_archive *source, bool calling_contexts, const char *directory,
                        const char *scratch, struct nt_error *error);

#endif
