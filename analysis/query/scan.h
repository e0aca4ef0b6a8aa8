/** Fills the tables of a result. For query.c. */
#ifndef NT_QUERY_SCAN_H
#define NT_QUERY_SCAN_H

#include "query/query.h"

/** Reads every sample and touch once. */
void nt_scan_samples(struct nt_result *result, const struct nt_selection *selection);

/** After the samples: adds visits, faults and system time, and the rows that are due without samples. */
void nt_scan_activity(struct nt_result *result, const struct nt_selection *selection, struct nt_table *table);

#endif
