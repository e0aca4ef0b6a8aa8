/** How long accesses took, in core cycles. Each sample counts by its weight. A zeroed one is empty. */
#ifndef NT_QUERY_LATENCY_H
#define NT_QUERY_LATENCY_H

#include "query/batch.h"
#include "query/histogram.h"

struct nt_latency {
    uint64_t samples; /**< Those that have a latency and a weight. */
    double cycles;    /**< The sum of latency times weight. */
    uint16_t longest;
    struct nt_histogram steps; /**< Weight by nt_latency_step(). */
};

/** @p cycles, rounded up by less than a part in 32, so that a row has few distinct values. */
static inline uint16_t nt_latency_step(uint16_t cycles)
{
    if (cycles < 64)
        return cycles;
    return (uint16_t)(cycles | UINT32_MAX >> (__builtin_clz(cycles) + 6));
}

void nt_latency_add(struct nt_latency *latency, const struct nt_batch *batch);
void nt_latency_free(struct nt_latency *latency);

/* These give 0 without samples. */
double nt_latency_mean(const struct nt_latency *latency);
/** The step that @p percent of the weight does not exceed; never more than the longest. */
uint64_t nt_latency_percentile(const struct nt_latency *latency, unsigned percent);
/** The part of all the cycles of @p whole. */
double nt_latency_share(const struct nt_latency *latency, const struct nt_latency *whole);

#endif
