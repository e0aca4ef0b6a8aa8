/** Decides whether the second run is so much worse that a build should fail. */
#ifndef NT_DIFF_REGRESSION_H
#define NT_DIFF_REGRESSION_H

#include "diff/comparison.h"

enum {
    /** The metrics before this one can be watched. */
    NT_WATCHABLE_METRICS = NT_METRIC_RUN_TIME + 1,
    NT_USUALLY_WATCHED = (1 << NT_ROW_METRICS) - 1
};

/** A zeroed gate lets everything pass. */
struct nt_gate {
    unsigned watched; /**< A bit for each metric. */
    double threshold; /**< A fraction. */
};

/**
 * How much worse @p metric has become, beyond chance: as a part of the first run's total, and for the remote
 * share as a difference. Rows can show what is lost in the noise of the total, but those that became better
 * count against the others, so work that only moved is no regression.
 */
double nt_growth(const struct nt_comparison *comparison, enum nt_metric metric);

bool nt_gate_stops(const struct nt_gate *gate, const struct nt_comparison *comparison, enum nt_metric metric);
/** Whether the total of a watched @p metric rose past the threshold, but within the margin. */
bool nt_gate_doubts(const struct nt_gate *gate, const struct nt_comparison *comparison,
                    enum nt_metric metric);
bool nt_is_regression(const struct nt_gate *gate, const struct nt_comparison *comparison);

#endif
