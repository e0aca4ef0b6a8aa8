/** A sample of the program's own work on its own data, as the logs take it. */
#ifndef NT_ADVISE_ACCESS_H
#define NT_ADVISE_ACCESS_H

#include "archive/reader.h"

enum {
    NT_CACHE_LINE = 64
};

struct nt_access {
    const struct nt_sample *sample;
    uint32_t thread; /**< A row of `threads`. */
    uint32_t object; /**< A label. */
    uint32_t line;   /**< The label of the user's line. */
    uint64_t cost;
    bool remote;
};

/** The logs outgrow the caches. If a batch of accesses is announced to them in two rounds, the misses
 * overlap. */
enum nt_fetch {
    NT_FETCH_POSITION,
    NT_FETCH_ITEM
};

/** @p positions has those of @p items, plus 1. */
static inline void nt_fetch(enum nt_fetch round, const struct nt_map *positions, uint64_t key,
                            const void *items, size_t size)
{
    if (round == NT_FETCH_POSITION) {
        nt_map_prefetch(positions, key);
        return;
    }
    const uint64_t *position = nt_map_find(positions, key);
    if (position) {
        __builtin_prefetch((const char *)items + (*position - 1) * size, 1);
        __builtin_prefetch((const char *)items + *position * size - 1, 1);
    }
}

static inline bool nt_sample_writes(const struct nt_sample *sample)
{
    return sample->flags & (NT_ACCESS_STORE | NT_ACCESS_THEN_STORE | NT_ACCESS_ATOMIC);
}

/** The bytes accessed, up to a cache line; 1 if unknown. */
static inline uint32_t nt_sample_width(const struct nt_sample *sample)
{
    return sample->size ? 1U << NT_MIN(sample->size - 1, __builtin_ctz(NT_CACHE_LINE)) : 1;
}

/** Whether the hardware says that a cache of the same node served it. */
static inline bool nt_sample_hit_cache(const struct nt_sample *sample)
{
    return sample->level == NT_LEVEL_L1 || sample->level == NT_LEVEL_L2 || sample->level == NT_LEVEL_L3 ||
           sample->level == NT_LEVEL_LOCAL_CACHE;
}

#endif
