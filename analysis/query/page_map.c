#include "query/page_map.h"

#include "base/hash.h"
#include "query/dataset.h"
#include "query/objects.h"
#include "query/search.h"
#include "query/seating.h"

#include <stdlib.h>

enum {
    /** A smaller block may get no touch at all in a storm, so it relies on those of its area. */
    SMALLEST_EXTENT = 256 << 10,
    /** How many of the latest lives in an area are asked whether they covered an address. */
    MOST_PREDECESSORS = 32
};

/** A life whose thinned touches may stand for pages of an area. */
struct tenancy {
    uint64_t area;
    uint64_t start;
    const struct nt_life *life;
};

struct nt_page_map {
    const struct nt_catalog *catalog;
    const struct nt_process *process;
    uint32_t team_size;
    uint64_t page_size;
    bool ordered;
    struct nt_interner extents;
    struct nt_map seen;              /**< Unless `ordered`: hashes of the extent, page and thread. */
    NT_VEC(struct nt_touch) touches; /**< Once finished, by page and then time. */
    uint64_t page_sizes;             /**< The sum of those that occur. */
    struct nt_lives lives;
    NT_VEC(struct tenancy) tenancies; /**< By area and then start. */
    struct nt_map huge_pages; /**< The first touch plus 1, by a hash of the page and a life within it. */
};

bool nt_page_map_keeps_order(const struct nt_catalog *catalog, uint32_t process)
{
    const struct nt_thread_rows rows = nt_threads_of_process(catalog, process);
    uint64_t touches = 0;
    for (uint32_t thread = rows.first; thread < rows.end; thread++)
        touches += catalog->threads.items[thread].touches;
    return touches <= NT_MOST_ORDERED_TOUCHES;
}

struct nt_page_map *nt_page_map_create(const struct nt_catalog *catalog, uint32_t process, uint64_t page_size)
{
    struct nt_page_map *map = nt_alloc(1, sizeof *map);
    map->catalog = catalog;
    map->process = &catalog->processes.items[process];
    map->team_size = nt_team_size(catalog, nt_threads_of_process(catalog, process));
    map->page_size = page_size;
    map->ordered = nt_page_map_keeps_order(catalog, process);
    return map;
}

void nt_page_map_destroy(struct nt_page_map *map)
{
    if (!map)
        return;
    nt_interner_free(&map->extents);
    nt_map_free(&map->seen);
    NT_VEC_FREE(&map->touches);
    nt_lives_free(&map->lives);
    NT_VEC_FREE(&map->tenancies);
    nt_map_free(&map->huge_pages);
    nt_free(map);
}

/** A mapping that is no allocation, such as the heap itself, holds unrelated data and changes its size. */
static struct nt_life_extent extent_of(const struct nt_page_map *map, const struct nt_sample *sample)
{
    const uint32_t kind = map->catalog->objects.items[sample->object].kind;
    if (sample->block_size >= SMALLEST_EXTENT &&
        sample->address - sample->block_address < sample->block_size && kind != NT_OBJECT_MAPPING &&
        kind != NT_OBJECT_UNKNOWN)
        return (struct nt_life_extent){sample->block_address, sample->block_size, sample->object, false};
    return (struct nt_life_extent){sample->address - sample->address % NT_HUGE_PAGE, NT_HUGE_PAGE, 0, true};
}

static bool is_repeated(struct nt_page_map *map, const struct nt_touch *touch)
{
    const uint64_t who = (uint64_t)touch->extent << 32 | touch->thread;
    return (*nt_map_insert(&map->seen, nt_hash_add(nt_hash_add(0, who), nt_touch_page(touch))))++ > 0;
}

void nt_page_map_add(struct nt_page_map *map, uint32_t thread, const struct nt_sample *touch)
{
    if (!nt_sample_has_page(touch) || (touch->flags & NT_ACCESS_REFAULT))
        return;
    const struct nt_life_extent extent = extent_of(map, touch);
    const uint64_t recorded_size = nt_touch_page_size(touch, map->process);
    /* Cut into small pages, a huge one is a touch of one of them that stands for all. */
    const uint64_t pieces = map->page_size == NT_SMALL_PAGE ? NT_MAX(recorded_size / NT_SMALL_PAGE, 1) : 1;
    const uint64_t size = recorded_size / pieces;
    const struct nt_touch kept = {
        .time = touch->time,
        .address = touch->address,
        .pages = (uint32_t)NT_MIN(NT_MIN(touch->weight, UINT32_MAX) * pieces, UINT32_MAX),
        .extent = nt_interner_add(&map->extents, &extent, sizeof extent, NULL),
        .thread = map->catalog->threads.items[thread].index,
        .page_shift = (uint8_t)__builtin_ctzll(size),
        .estimated = touch->flags & NT_ACCESS_ESTIMATED,
        .in_team = nt_context_is_parallel(map->catalog, touch->context),
        .is_clue = extent.is_area ? pieces == 1 : nt_touch_is_first(touch, size),
    };
    if (map->ordered || !is_repeated(map, &kept))
        *NT_VEC_PUSH(&map->touches) = kept;
}

static int compare_times(const struct nt_touch *a, const struct nt_touch *b)
{
    return a->time != b->time ? NT_COMPARE(a->time, b->time) : NT_COMPARE(a->thread, b->thread);
}

static int compare_extents(const void *left, const void *right)
{
    const struct nt_touch *a = left, *b = right;
    return a->extent != b->extent ? NT_COMPARE(a->extent, b->extent) : compare_times(a, b);
}

/** Orders pages by address, and tells apart those of different sizes that begin together. */
static uint64_t page_key(const struct nt_touch *touch)
{
    return nt_touch_page(touch) | touch->page_shift;
}

static int compare_pages(const void *left, const void *right)
{
    const struct nt_touch *a = left, *b = right;
    return page_key(a) != page_key(b) ? NT_COMPARE(page_key(a), page_key(b)) : compare_times(a, b);
}

static int compare_tenancies(const void *left, const void *right)
{
    const struct tenancy *a = left, *b = right;
    return a->area != b->area ? NT_COMPARE(a->area, b->area) : NT_COMPARE(a->start, b->start);
}

/** Those of the area of each thinned touch, and of the areas beside it. */
static void list_tenancies(struct nt_page_map *map)
{
    NT_VEC_EACH (life, &map->lives.all) {
        uint64_t area = life->extent.address / NT_HUGE_PAGE;
        const uint64_t last = (life->extent.address + life->extent.size - 1) / NT_HUGE_PAGE;
        for (size_t i = 0; i < life->clue_count; i++) {
            const struct nt_touch *clue = &map->lives.clues.items[life->first_clue + i];
            const uint64_t own = clue->address / NT_HUGE_PAGE;
            for (area = NT_MAX(area + 1, own) - 1; clue->pages > 1 && area <= NT_MIN(own + 1, last); area++)
                *NT_VEC_PUSH(&map->tenancies) = (struct tenancy){area, life->start, life};
        }
    }
    if (map->tenancies.count > 0)
        qsort(map->tenancies.items, map->tenancies.count, sizeof(struct tenancy), compare_tenancies);
}

void nt_page_map_finish(struct nt_page_map *map)
{
    struct nt_touch *touches = map->touches.items;
    const size_t count = map->touches.count;
    nt_map_free(&map->seen);
    if (count == 0)
        return;
    qsort(touches, count, sizeof *touches, compare_extents);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && touches[end].extent == touches[first].extent)
            end++;
        struct nt_life_extent extent;
        memcpy(&extent, nt_interner_get(&map->extents, touches[first].extent), sizeof extent);
        nt_lives_add(&map->lives, &extent, touches + first, end - first, map->team_size, map->ordered);
    }
    map->touches.count = 0;
    for (size_t i = 0; i < count; i++) {
        map->page_sizes |= UINT64_C(1) << touches[i].page_shift;
        if (!touches[i].lost_race)
            touches[map->touches.count++] = touches[i];
    }
    qsort(touches, map->touches.count, sizeof *touches, compare_pages);
    list_tenancies(map);
}

/** How many touches are of earlier pages, or of this one and no later than @p time. */
static size_t count_up_to(const struct nt_page_map *map, uint64_t address, uint8_t page_shift, uint64_t time)
{
    const struct nt_touch last = {
        .time = time, .address = address, .page_shift = page_shift, .thread = UINT32_MAX};
    return nt_count_up_to(&last, map->touches.items, map->touches.count, sizeof last, compare_pages);
}

static struct nt_claim claim_of(const struct nt_page_map *map, const struct nt_touch *touch)
{
    return (struct nt_claim){NT_EVIDENCE_EXACT, touch->thread, touch->time,
                             &map->lives.all.items[touch->life]};
}

/** The last touch of the page itself. Without the order of repeated touches, that in @p own comes first. */
static struct nt_claim find_exact(const struct nt_page_map *map, const struct nt_sample *sample,
                                  const struct nt_life *own)
{
    struct nt_claim last = {.evidence = NT_EVIDENCE_NONE};
    for (uint64_t sizes = map->page_sizes; sizes; sizes &= sizes - 1) {
        const uint8_t shift = (uint8_t)__builtin_ctzll(sizes);
        const uint64_t key = page_key(&(struct nt_touch){.address = sample->address, .page_shift = shift});
        for (size_t i = count_up_to(map, sample->address, shift, sample->time);
             i-- > 0 && page_key(&map->touches.items[i]) == key;) {
            const struct nt_claim claim = claim_of(map, &map->touches.items[i]);
            if (!map->ordered && claim.life == own)
                return claim;
            if (!last.evidence || claim.time > last.time)
                last = claim;
            if (map->ordered)
                break;
        }
    }
    return last;
}

/** A thinned life that covered the address later than @p best: the allocator has handed its pages on. */
static struct nt_claim find_inherited(const struct nt_page_map *map, const struct nt_sample *sample,
                                      struct nt_claim best)
{
    const struct tenancy now = {sample->address / NT_HUGE_PAGE, sample->time, NULL},
                         *all = map->tenancies.items;
    const size_t end = nt_count_up_to(&now, all, map->tenancies.count, sizeof now, compare_tenancies);
    for (size_t i = end; i-- > end - NT_MIN(end, MOST_PREDECESSORS) && all[i].area == now.area;) {
        const struct nt_life *life = all[i].life;
        /* An area's touches may as well stand for the pages beside an older block. */
        if (best.evidence && (life->extent.is_area || life == best.life || life->start < best.time))
            continue;
        const struct nt_claim claim = nt_life_infer(&map->lives, life, sample->address);
        if (claim.evidence == NT_EVIDENCE_NEAR)
            return claim;
    }
    return best;
}

static struct nt_claim find_small(const struct nt_page_map *map, const struct nt_sample *sample)
{
    const struct nt_life_extent extent = extent_of(map, sample);
    const struct nt_life *own =
        nt_lives_find(&map->lives, nt_interner_find(&map->extents, &extent, sizeof extent), sample->time);
    const struct nt_claim exact = find_exact(map, sample, own);
    if (exact.evidence && exact.life == own)
        return exact;
    const struct nt_claim inferred = nt_life_infer(&map->lives, own, sample->address);
    const bool newer =
        !exact.evidence || (own && !extent.is_area && (!map->ordered || exact.time < own->start));
    if (inferred.evidence == NT_EVIDENCE_NEAR && newer && (own->start <= sample->time || !exact.evidence))
        return inferred;
    const struct nt_claim inherited = find_inherited(map, sample, exact);
    return inherited.evidence ? inherited : inferred;
}

/** Whether @p touch is of pages that were given back before @p life took their place. */
static bool is_replaced_by(const struct nt_page_map *map, const struct nt_touch *touch,
                           const struct nt_life *life)
{
    const struct nt_life_extent *old = &map->lives.all.items[touch->life].extent, *fresh = &life->extent;
    if (touch->time >= life->start || fresh->is_area)
        return false;
    if (old->is_area)
        return touch->address - fresh->address < fresh->size;
    return old->address < fresh->address + fresh->size && fresh->address < old->address + old->size;
}

/** A huge page goes to the first thread that touches any part of it. */
static struct nt_claim widen(struct nt_page_map *map, uint64_t address, struct nt_claim small)
{
    const uint64_t page = address - address % NT_HUGE_PAGE;
    uint64_t *first =
        nt_map_insert(&map->huge_pages, nt_hash_add(nt_hash_add(0, page), (uintptr_t)small.life));
    const struct nt_touch *touches = map->touches.items;
    const size_t end = *first ? 0 : count_up_to(map, page + NT_HUGE_PAGE, 0, 0);
    for (size_t i = count_up_to(map, page, 0, 0); i < end; i++)
        if (!is_replaced_by(map, &touches[i], small.life) &&
            (!*first || compare_times(&touches[i], &touches[*first - 1]) < 0))
            *first = i + 1;
    if (!*first)
        return small;
    struct nt_claim claim = claim_of(map, &touches[*first - 1]);
    claim.evidence = touches[*first - 1].pages > 1 ? NT_EVIDENCE_NEAR : NT_EVIDENCE_EXACT;
    return claim;
}

struct nt_claim nt_page_map_find(struct nt_page_map *map, const struct nt_sample *sample)
{
    const struct nt_claim small = find_small(map, sample);
    const bool on_stack = map->catalog->objects.items[sample->object].kind == NT_OBJECT_STACK;
    return small.evidence && map->page_size == NT_HUGE_PAGE && !on_stack ? widen(map, sample->address, small)
                                                                         : small;
}
