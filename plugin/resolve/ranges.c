/* A treap: a search tree by address and a heap by a hash, which keeps it shallow for any input. */
#include "resolve/ranges.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "base/memory.h"

struct nt_range_node {
    struct nt_range range;
    struct nt_range_node *lower;
    struct nt_range_node *higher;
    uint64_t priority;
};

struct nt_range *nt_ranges_next(const struct nt_ranges *ranges, uint64_t address)
{
    struct nt_range *best = NULL;
    for (struct nt_range_node *node = ranges->root; node;) {
        if (node->range.end <= address) {
            node = node->higher;
            continue;
        }
        best = &node->range;
        node = node->range.start > address ? node->lower : NULL;
    }
    return best;
}

struct nt_range *nt_ranges_find(const struct nt_ranges *ranges, uint64_t address)
{
    struct nt_range *range = nt_ranges_next(ranges, address);
    return range && range->start <= address ? range : NULL;
}

static struct nt_range_node **link_towards(struct nt_range_node *node, uint64_t address)
{
    return address < node->range.start ? &node->lower : &node->higher;
}

bool nt_ranges_add(struct nt_ranges *ranges, const struct nt_range *range)
{
    struct nt_range_node *fresh = nt_alloc(1, sizeof *fresh);
    if (!fresh)
        return false;
    fresh->range = *range;
    fresh->priority = nt_hash_mix(range->start);
    struct nt_range_node **link = &ranges->root;
    while (*link && (*link)->priority > fresh->priority)
        link = link_towards(*link, range->start);

    /* The subtree that it displaces is split into its two children. */
    struct nt_range_node **lower = &fresh->lower, **higher = &fresh->higher;
    for (struct nt_range_node *node = *link; node;) {
        struct nt_range_node ***side = node->range.start < range->start ? &lower : &higher;
        **side = node;
        *side = link_towards(node, range->start);
        node = **side;
    }
    *lower = *higher = NULL;
    *link = fresh;
    ranges->count++;
    return true;
}

static void remove_at(struct nt_ranges *ranges, uint64_t start)
{
    struct nt_range_node **link = &ranges->root;
    while (*link && (*link)->range.start != start)
        link = link_towards(*link, start);
    if (!*link)
        return;
    struct nt_range_node *lower = (*link)->lower, *higher = (*link)->higher;
    nt_free(*link);
    while (lower && higher) {
        struct nt_range_node **side = lower->priority > higher->priority ? &lower : &higher;
        *link = *side;
        link = link_towards(*side, start);
        *side = *link;
    }
    *link = lower ? lower : higher;
    ranges->count--;
}

void nt_ranges_cut(struct nt_ranges *ranges, uint64_t start, uint64_t end,
                   void (*removed)(void *context, const struct nt_range *piece), void *context)
{
    for (struct nt_range *range;
         start < end && (range = nt_ranges_next(ranges, start)) && range->start < end;) {
        struct nt_range piece = *range, rest = *range;
        piece.start = NT_MAX(range->start, start);
        piece.end = NT_MIN(range->end, end);
        rest.start = piece.end;
        if (range->start < start)
            range->end = start;
        else
            remove_at(ranges, range->start);
        if (rest.start < rest.end && !nt_ranges_add(ranges, &rest))
            piece.end = rest.end;
        if (removed)
            removed(context, &piece);
        start = piece.end;
    }
}

void nt_ranges_free(struct nt_ranges *ranges)
{
    while (ranges->root)
        remove_at(ranges, ranges->root->range.start);
}
