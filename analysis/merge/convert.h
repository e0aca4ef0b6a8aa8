/** Turns one journal into event files and a summary. Any number of processes may do so at once. */
#ifndef NT_MERGE_CONVERT_H
#define NT_MERGE_CONVERT_H

#include "merge/parts.h"
#include "merge/summary.h"

/** Whether the measured @p part has a conversion. @p directory, which may be NULL, is set to it. */
bool nt_convert_is_done(const struct nt_part *part, struct nt_file_path *directory);

/** Converts the measured @p part. @p final says that its journal will not grow, even if it has no end. */
bool nt_convert_part(const struct nt_part *part, bool final, struct nt_error *error);

/** Converts those of the measured @p parts that have no conversion, on the CPUs of this host. */
bool nt_convert_parts(const nt_parts *parts, struct nt_error *error);

/**
 * Fills a fresh @p summary, and @p directory with its place. A missing or damaged conversion is made anew.
 */
bool nt_convert_load(const struct nt_part *part, struct nt_summary *summary, struct nt_file_path *directory,
                     struct nt_error *error);

#endif
