/** A token bucket: lets something costly happen freely in bursts, but only so often in the long run. */
#ifndef NT_BASE_ALLOWANCE_H
#define NT_BASE_ALLOWANCE_H

#include "base/clock.h"

/** A zeroed allowance has nothing spent. */
struct nt_allowance {
    uint64_t repaid_at; /**< When all that was spent will have been earned back. */
};

/** How many uses have not been earned back by @p now, at @p per_second. */
static inline uint64_t nt_allowance_debt(const struct nt_allowance *allowance, uint64_t now,
                                         uint64_t per_second)
{
    return allowance->repaid_at > now ? (allowance->repaid_at - now) / (NT_SECOND / per_second) : 0;
}

/** Spends one use unless the debt has reached @p burst. Gives the debt as it was before. */
static inline uint64_t nt_allowance_spend(struct nt_allowance *allowance, uint64_t now, uint64_t per_second,
                                          uint64_t burst)
{
    const uint64_t debt = nt_allowance_debt(allowance, now, per_second);
    if (debt < burst)
        allowance->repaid_at =
            (allowance->repaid_at > now ? allowance->repaid_at : now) + NT_SECOND / per_second;
    return debt;
}

#endif
