/** The time that each lane of the timeline spends in each region. */
#ifndef NT_HTML_ACTIVITY_H
#define NT_HTML_ACTIVITY_H

#include "html/cube.h"
#include "html/nesting.h"

/**
 * Adds nanoseconds to @p cube, whose axes are lane, region, nesting and time. They come from the Enter and
 * Leave events of @p archive; and from the samples where no region is open, or if @p archive is NULL.
 */
void nt_activity_gather(struct nt_cube *cube, struct nt_nestings *nestings, struct nt_archive *archive,
                        struct nt_result *result, const struct nt_listing *listing);

#endif
