/** The samples that a recording says it lacks. A zeroed count is empty. */
#ifndef NT_IMPORT_LOSSES_H
#define NT_IMPORT_LOSSES_H

#include "import/events.h"

struct nt_losses {
    uint64_t in_rings;        /**< As the rings reported them along the way. */
    uint64_t in_rings_in_all; /**< The same losses, as newer versions of perf read them at the end. */
    uint64_t before_rings;
    uint64_t gaps_in_traces;
    uint64_t throttlings;
    uint64_t throttled_time;
    uint64_t throttled_samples; /**< An estimate, where the event has a rate. */
    struct nt_map throttled_since;
};

void nt_losses_free(struct nt_losses *losses);

/** Counts @p record, if it tells of a loss. @p time is from its end, or 0. */
void nt_losses_add(struct nt_losses *losses, const struct nt_events *events, struct nt_perf_record *record,
                   uint64_t time);

/** Adds to counts by enum nt_tally. */
void nt_losses_tally(const struct nt_losses *losses, uint64_t *tallies);

#endif
