/**
 * A bounded subsample of a stream of samples of unknown length. Each thread's samples fall into strata of
 * equal count, and one stands for each stratum: drawn by weight, and with the weight of all. So every
 * thread's total is exact, every share is unbiased, and all of the run is covered. When room runs out,
 * neighbours are joined.
 */
#ifndef NT_RESOLVE_SUBSAMPLE_H
#define NT_RESOLVE_SUBSAMPLE_H

#include "base/map.h"
#include "base/vec.h"
#include "format/records.h"

struct nt_stratum {
    struct nt_sample_record sample; /**< Its header has the tag and the slot. */
    uint64_t count;
};

/** Zero it, and set `capacity` and `random`. */
struct nt_subsample {
    size_t capacity; /**< Exceeded only so that each slot has a few. */
    uint64_t random;
    NT_VEC(struct nt_stratum) strata; /**< Those of a slot are in time order. */
    struct nt_map latest;             /**< From a slot to its latest stratum + 1. */
    unsigned halvings;
    uint64_t seen;
};

/** False when memory runs out. */
bool nt_subsample_add(struct nt_subsample *subsample, const struct nt_sample_record *sample);
void nt_subsample_free(struct nt_subsample *subsample);

#endif
