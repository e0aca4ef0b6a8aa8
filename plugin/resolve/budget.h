/**
 * Keeps one process within its share of MAX_SIZE, for a run of unknown length, without ever rewriting the
 * journal.
 *
 * The first half of the budget goes on every sample. After that it is spent in equal steps, each of which
 * keeps half as many samples as the last and so lasts twice as long; the last tenth goes in ever smaller
 * steps.
 */
#ifndef NT_RESOLVE_BUDGET_H
#define NT_RESOLVE_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

struct nt_budget {
    uint64_t limit; /**< Bytes in the journal and in what the merge makes of it. May change at any time. */
    uint64_t spent;
    uint64_t spent_on_calls;
};

/** One sample in how many to keep. Periodic records are to be that much rarer too. */
uint64_t nt_budget_thinning(const struct nt_budget *budget);

/** Whether calls still get events of their own. They must not crowd out the samples. */
bool nt_budget_allows_calls(const struct nt_budget *budget);

/** From here on, only what closes the journal is written. */
static inline bool nt_budget_is_exhausted(const struct nt_budget *budget)
{
    return budget->spent >= budget->limit;
}

#endif
