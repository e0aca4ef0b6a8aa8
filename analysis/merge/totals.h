/** Adds up a catalog's usages and visits, so that each has one row. A zeroed struct knows of no rows. */
#ifndef NT_MERGE_TOTALS_H
#define NT_MERGE_TOTALS_H

#include "catalog/catalog.h"

struct nt_totals {
    struct nt_map usages; /**< From a thread and a context to their row + 1. */
    struct nt_map visits;
};

void nt_totals_add_usage(struct nt_totals *totals, struct nt_catalog *catalog, struct nt_usage usage);
void nt_totals_add_visits(struct nt_totals *totals, struct nt_catalog *catalog, struct nt_visits visits);
void nt_totals_free(struct nt_totals *totals);

#endif
