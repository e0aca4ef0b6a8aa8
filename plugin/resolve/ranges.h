/** Address ranges that do not overlap, each a piece of some block of memory. A zeroed set is empty. */
#ifndef NT_RESOLVE_RANGES_H
#define NT_RESOLVE_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct nt_range {
    uint64_t start;
    uint64_t end;
    /* The rest is the user's, and is copied when a range is cut in two. */
    uint64_t origin; /**< Of the whole block. */
    uint64_t size;
    uint64_t born;
    uint32_t owner;
    uint32_t block; /**< The journal's id, once it has one. */
};

struct nt_ranges {
    struct nt_range_node *root;
    size_t count;
};

/** The range that holds @p address, or NULL. Valid until the set is next changed. */
struct nt_range *nt_ranges_find(const struct nt_ranges *ranges, uint64_t address);

/** Likewise, but failing that the lowest range above @p address. */
struct nt_range *nt_ranges_next(const struct nt_ranges *ranges, uint64_t address);

/** Adds a copy of @p range, whose addresses must be free. False when memory runs out. */
bool nt_ranges_add(struct nt_ranges *ranges, const struct nt_range *range);

/** Frees the addresses [start, end), and tells @p removed, if not NULL, of each piece that goes. */
void nt_ranges_cut(struct nt_ranges *ranges, uint64_t start, uint64_t end,
                   void (*removed)(void *context, const struct nt_range *piece), void *context);

void nt_ranges_free(struct nt_ranges *ranges);

#endif
