/**
 * Samples of one thread that no table can tell apart. Most samples repeat an earlier one, so they are counted
 * together first, and only the batches are sorted into rows.
 */
#ifndef NT_QUERY_BATCH_H
#define NT_QUERY_BATCH_H

#include "base/hash.h"
#include "base/vocabulary.h"

#include <stdbool.h>

/** Stands for the role of a sample in MPI's code outside the recorded calls. No region has it. */
#define NT_ROLE_MPI_POLLING (2 * NT_ROLE_MPI_OTHER - 1)

/** As in struct nt_sample, but 0 where no table asks. */
struct nt_traits {
    uint32_t frame;
    uint32_t object;
    uint32_t context;
    uint32_t cpu;
    uint16_t part; /**< Or NT_NO_PART. */
    uint16_t node;
    uint16_t flags;
    uint8_t level;
    uint8_t role;     /**< Of the innermost region. */
    uint32_t latency; /**< By nt_latency_step(); 0 also for a sample without weight. */
};

/** Field by field: reading back as whole words what was just stored in parts would stall the processor. */
static inline uint64_t nt_traits_hash(const struct nt_traits *traits)
{
    const uint64_t code = (uint64_t)traits->frame << 32 | traits->object;
    const uint64_t place = (uint64_t)traits->context << 32 | traits->cpu;
    const uint64_t access = (uint64_t)traits->part << 48 | (uint64_t)traits->node << 32 |
                            (uint64_t)traits->flags << 16 | (uint64_t)traits->level << 8 | traits->role;
    return nt_hash_mix(code) + 3 * nt_hash_mix(place) + 5 * nt_hash_mix(access) + traits->latency;
}

static inline bool nt_traits_equal(const struct nt_traits *a, const struct nt_traits *b)
{
    return a->frame == b->frame && a->object == b->object && a->context == b->context && a->cpu == b->cpu &&
           a->part == b->part && a->node == b->node && a->flags == b->flags && a->level == b->level &&
           a->role == b->role && a->latency == b->latency;
}

struct nt_batch {
    struct nt_traits traits;
    uint64_t samples;
    uint64_t weight;
    double cycles;    /**< The sum of latency times weight. */
    uint16_t longest; /**< Latency. */
};

#endif
