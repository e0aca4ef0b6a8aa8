/** Two runs side by side: as wholes, by object and by region. */
#ifndef NT_DIFF_COMPARISON_H
#define NT_DIFF_COMPARISON_H

#include "diff/change.h"

/** Rows have the first NT_ROW_METRICS, and the whole run has all. */
enum nt_metric {
    NT_METRIC_TIME, /**< Weight, whatever its unit. Of the whole run: without waiting. */
    NT_METRIC_REMOTE,
    NT_METRIC_FAULTS,
    NT_ROW_METRICS,
    NT_METRIC_RUN_TIME = NT_ROW_METRICS, /**< Wall-clock nanoseconds. */
    NT_METRIC_ACCESS_TIME,
    NT_METRIC_WAITING,
    NT_METRIC_COUNT
};

struct nt_pair {
    const struct nt_entry *before, *after; /**< One of them may be NULL. */
    struct nt_change changes[NT_ROW_METRICS];
    double importance; /**< Its real changes, or else its cost, as parts of the run. */
};

struct nt_pairs {
    NT_VEC(struct nt_pair) all; /**< Those with a cost. Changed ones first; then by falling importance. */
};

struct nt_comparison {
    const struct nt_profile *before, *after;
    struct nt_tolerance tolerance;
    struct nt_change totals[NT_METRIC_COUNT];
    struct nt_pairs pairs[NT_SUBJECT_COUNT];
    NT_VEC(char *) caveats; /**< Why the runs may not be comparable. */
};

/** Borrows the profiles. Fails if their weights measure different things; it needs its deinit either way. */
bool nt_comparison_init(struct nt_comparison *comparison, const struct nt_profile *before,
                        const struct nt_profile *after, double noise, struct nt_error *error);
void nt_comparison_deinit(struct nt_comparison *comparison);

/** The entry that names @p pair. */
static inline const struct nt_entry *nt_pair_entry(const struct nt_pair *pair)
{
    return pair->after ? pair->after : pair->before;
}

bool nt_pair_has_changed(const struct nt_pair *pair);
/** "both", "new", "gone"; or "unsure", if one run may lack it only for want of a sample. */
const char *nt_pair_presence(const struct nt_pair *pair);
bool nt_comparison_has_changes(const struct nt_comparison *comparison);

/** As options and JSON name it. */
const char *nt_metric_name(enum nt_metric metric);

#endif
