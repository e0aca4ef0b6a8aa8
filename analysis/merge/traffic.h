/** The readings of the memory controllers in a journal. */
#ifndef NT_MERGE_TRAFFIC_H
#define NT_MERGE_TRAFFIC_H

#include "archive/timeline.h"
#include "catalog/catalog.h"
#include "format/journal_reader.h"

/** Adds a TRAFFIC @p record to the totals of the process's controllers. */
void nt_traffic_add(struct nt_catalog *catalog, const struct nt_record *record);

/** Points of the controllers' curves that are yet to be written, in time order. A zeroed list is empty. */
struct nt_traffic_points {
    NT_VEC(struct nt_traffic_point) list;
    size_t drawn;
};

/** Appends a point for each controller that @p record tells of. */
void nt_traffic_points_add(struct nt_traffic_points *points, const struct nt_catalog *catalog,
                           const struct nt_record *record);

/** Writes and drops those up to the time @p until. */
void nt_traffic_points_draw(struct nt_traffic_points *points, struct nt_timeline *timeline, uint64_t until);

#endif
