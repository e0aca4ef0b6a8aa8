/** Amounts by key, for the few keys that one row has: its nodes, its threads. A zeroed one is empty. */
#ifndef NT_QUERY_HISTOGRAM_H
#define NT_QUERY_HISTOGRAM_H

#include "base/vec.h"

#include <stdint.h>

struct nt_bin {
    uint64_t key;
    uint64_t amount;
};

struct nt_histogram {
    NT_VEC(struct nt_bin) bins; /**< By rising key. */
    uint64_t total;
};

/** The bin of @p key, which is added if absent. Valid until the next is added. */
struct nt_bin *nt_histogram_bin(struct nt_histogram *histogram, uint64_t key);

/** Threads are read in order, so the last bin is the likeliest. */
static inline void nt_histogram_add(struct nt_histogram *histogram, uint64_t key, uint64_t amount)
{
    const size_t count = histogram->bins.count;
    const bool is_last = count > 0 && histogram->bins.items[count - 1].key == key;
    (is_last ? &histogram->bins.items[count - 1] : nt_histogram_bin(histogram, key))->amount += amount;
    histogram->total += amount;
}

void nt_histogram_add_all(struct nt_histogram *histogram, const struct nt_histogram *other);
uint64_t nt_histogram_amount(const struct nt_histogram *histogram, uint64_t key);
/** The bin with the largest amount, and of those the lowest key. NULL if there is none. */
const struct nt_bin *nt_histogram_largest(const struct nt_histogram *histogram);
void nt_histogram_free(struct nt_histogram *histogram);

/** 0 if there is no whole. */
static inline double nt_fraction(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

#endif
