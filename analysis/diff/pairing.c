/* Each round groups the unpaired entries by some of their traits, and pairs those of a group in order. */
#include "diff/pairing.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>

enum {
    KIND = 1 << NT_TRAIT_KIND,
    FILE_NAME = 1 << NT_TRAIT_FILE,
    FUNCTION = 1 << NT_TRAIT_FUNCTION,
    NAME = 1 << NT_TRAIT_NAME,
    OWNER = 1 << NT_TRAIT_OWNER,
    CALLERS = 1 << NT_TRAIT_CALLERS,
    LINES = 1 << NT_TRAIT_LINES,
    BUILD = 1 << NT_TRAIT_BUILD,
    /** Larger groups are paired from their first entries on. */
    MOST_ALIGNED_CELLS = 1 << 22
};

static const struct round {
    unsigned compared;
    unsigned required; /**< Traits without which an entry takes no part. */
} rounds[] = {
    {KIND | FILE_NAME | FUNCTION | NAME | OWNER | LINES | BUILD, BUILD}, /* The same binary, */
    {KIND | FILE_NAME | FUNCTION | NAME | LINES | BUILD, BUILD},         /* even if one run saw no twin. */
    {KIND | FILE_NAME | FUNCTION | NAME | OWNER | CALLERS, OWNER},       /* Instances may change places. */
    {KIND | FILE_NAME | FUNCTION | NAME | CALLERS, 0},                   /* Lines have shifted. */
    {KIND | FILE_NAME | FUNCTION | NAME, 0},                             /* It is called in another way. */
    {KIND | FUNCTION | NAME | CALLERS, FUNCTION},                        /* The file has another name. */
    {KIND | FUNCTION | NAME, FUNCTION},
    {KIND | FILE_NAME | FUNCTION | LINES, LINES}, /* Only one build tells the variable. */
    {KIND | FILE_NAME | NAME, NAME},              /* The variable has moved to another function, */
    {KIND | NAME | CALLERS, NAME},                /* or to another file. */
};

struct candidate {
    uint64_t key;
    const struct nt_entry *entry;
};

struct side {
    const struct nt_entries *entries;
    size_t *partners;
    NT_VEC(struct candidate) candidates;
};

/** The candidates of one side that share a key, in the order of the source. */
struct group {
    struct side *side;
    const struct candidate *first;
    size_t count;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->key != b->key)
        return NT_COMPARE(a->key, b->key);
    for (size_t i = 0; i < NT_ORDERING_LINES; i++)
        if (a->entry->origin.lines[i] != b->entry->origin.lines[i])
            return NT_COMPARE(a->entry->origin.lines[i], b->entry->origin.lines[i]);
    return NT_COMPARE(a->entry, b->entry);
}

static void list_candidates(struct side *side, const struct round *round)
{
    side->candidates.count = 0;
    for (size_t i = 0; i < side->entries->all.count; i++) {
        struct candidate candidate = {0, &side->entries->all.items[i]};
        bool eligible = side->partners[i] == NT_UNPAIRED;
        for (enum nt_trait trait = 0; trait < NT_TRAIT_COUNT; trait++) {
            const uint64_t value = candidate.entry->origin.traits[trait];
            eligible &= value || !(round->required >> trait & 1);
            candidate.key = nt_hash_add(candidate.key, round->compared >> trait & 1 ? value : 0);
        }
        if (eligible)
            *NT_VEC_PUSH(&side->candidates) = candidate;
    }
    if (side->candidates.count > 0)
        qsort(side->candidates.items, side->candidates.count, sizeof(struct candidate), compare_candidates);
}

/** Two different variables are never one. */
static void pair(const struct group *a, size_t i, const struct group *b, size_t j)
{
    const struct nt_entry *one = a->first[i].entry, *other = b->first[j].entry;
    const uint64_t name = one->origin.traits[NT_TRAIT_NAME], other_name = other->origin.traits[NT_TRAIT_NAME];
    if (name && other_name && name != other_name)
        return;
    const size_t here = (size_t)(one - a->side->entries->all.items);
    const size_t there = (size_t)(other - b->side->entries->all.items);
    a->side->partners[here] = there;
    b->side->partners[there] = here;
}

/** The lines from entry @p i to the next; UINT64_MAX if either is not there. */
static uint64_t gap_after(const struct group *group, size_t i)
{
    if (i >= group->count - 1)
        return UINT64_MAX;
    const uint64_t *lines = group->first[i].entry->origin.lines,
                   *next = group->first[i + 1].entry->origin.lines;
    size_t depth = 0;
    while (depth + 1 < NT_ORDERING_LINES && lines[depth] == next[depth])
        depth++;
    return next[depth] - lines[depth];
}

static double ratio_distance(double a, double b)
{
    return fabs(log((a + 1) / (b + 1)));
}

/** By size or visits, by the lines to its neighbours, and least by its cost, which may have changed. */
static double unlikeness(const struct group *a, size_t i, const struct group *b, size_t j)
{
    const struct nt_entry *one = a->first[i].entry, *other = b->first[j].entry;
    const bool same_below = gap_after(a, i) != UINT64_MAX && gap_after(a, i) == gap_after(b, j);
    const bool same_above = i > 0 && j > 0 && gap_after(a, i - 1) == gap_after(b, j - 1);
    return ratio_distance((double)one->size, (double)other->size) + (same_below || same_above ? 0 : 0.25) +
           (one->origin.traits[NT_TRAIT_LINES] == other->origin.traits[NT_TRAIT_LINES] ? 0 : 0.05) +
           ratio_distance((double)one->cost.samples, (double)other->cost.samples) / 4;
}

/** Pairs all of @p few, in order, with those of @p many that are most like them. */
static void align(const struct group *few, const struct group *many)
{
    /* A cell holds the least unlikeness of the entries from `i` on, with `skipped` of `many` left out. */
    const size_t spare = many->count - few->count, width = spare + 1;
    double *best = nt_alloc((few->count + 1) * width, sizeof *best);
    for (size_t i = few->count; i-- > 0;) {
        for (size_t skipped = width; skipped-- > 0;) {
            const double paired = unlikeness(few, i, many, i + skipped) + best[(i + 1) * width + skipped];
            best[i * width + skipped] =
                skipped < spare ? fmin(paired, best[i * width + skipped + 1]) : paired;
        }
    }
    for (size_t i = 0, skipped = 0; i < few->count; i++) {
        while (skipped < spare && best[i * width + skipped + 1] <= best[i * width + skipped])
            skipped++;
        pair(few, i, many, i + skipped);
    }
    nt_free(best);
}

static void pair_groups(const struct group *a, const struct group *b)
{
    const struct group *few = a->count < b->count ? a : b, *many = few == a ? b : a;
    if (few->count * (many->count - few->count + 1) <= MOST_ALIGNED_CELLS) {
        align(few, many);
        return;
    }
    for (size_t i = 0; i < few->count; i++)
        pair(few, i, many, i);
}

/** Moves @p next past the candidates up to those with @p key, and gives those. */
static struct group take_group(struct side *side, size_t *next, uint64_t key)
{
    while (*next < side->candidates.count && side->candidates.items[*next].key < key)
        ++*next;
    const size_t first = *next;
    while (*next < side->candidates.count && side->candidates.items[*next].key == key)
        ++*next;
    return (struct group){side, *next > first ? &side->candidates.items[first] : NULL, *next - first};
}

static struct side side_of(const struct nt_entries *entries)
{
    struct side side = {.entries = entries, .partners = nt_alloc(entries->all.count, sizeof(size_t))};
    for (size_t i = 0; i < entries->all.count; i++)
        side.partners[i] = NT_UNPAIRED;
    return side;
}

size_t *nt_pair_entries(const struct nt_entries *before, const struct nt_entries *after)
{
    struct side first = side_of(before), second = side_of(after);
    for (const struct round *round = rounds; round < rounds + NT_COUNT_OF(rounds); round++) {
        list_candidates(&first, round);
        list_candidates(&second, round);
        for (size_t i = 0, j = 0; i < first.candidates.count;) {
            const uint64_t key = first.candidates.items[i].key;
            const struct group a = take_group(&first, &i, key), b = take_group(&second, &j, key);
            if (b.count > 0)
                pair_groups(&a, &b);
        }
    }
    NT_VEC_FREE(&first.candidates);
    NT_VEC_FREE(&second.candidates);
    nt_free(second.partners);
    return first.partners;
}
