/*
 * The trace does not say which blocks are one window. Making one is collective, so they are those of one host
 * that have the same size and whose calls came in the same turn, even if from different lines.
 */
#include "query/windows.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>

/** A window as one process sees it. Compared as bytes. */
struct view {
    uint64_t address;
    uint64_t size;
    uint32_t process;
    uint32_t object;
};

struct member {
    struct view view;
    uint64_t family;   /**< A hash of the host, the turn and the size. */
    uint32_t position; /**< By address, among the process's views of the family; */
    uint32_t siblings; /**< and how many those are. */
    uint64_t samples;
};

struct nt_windows {
    const struct nt_catalog *catalog;
    struct nt_page_map **maps;     /**< By process; NULL for one without a view. */
    struct nt_interner views;      /**< Of struct view. */
    NT_VEC(struct member) members; /**< By family, process and address. */
    size_t *positions;             /**< In `members`, by the view's id. */
};

static bool is_window(const struct nt_catalog *catalog, uint32_t object)
{
    return catalog->objects.items[object].allocator == NT_ALLOCATOR_MPI_SHARED_WINDOW;
}

struct nt_windows *nt_windows_create(const struct nt_catalog *catalog)
{
    bool any = false;
    for (uint32_t object = 0; object < catalog->objects.count; object++)
        any |= is_window(catalog, object);
    if (!any)
        return NULL;
    struct nt_windows *windows = nt_alloc(1, sizeof *windows);
    windows->catalog = catalog;
    windows->maps = nt_alloc(catalog->processes.count, sizeof(struct nt_page_map *));
    return windows;
}

void nt_windows_destroy(struct nt_windows *windows)
{
    if (!windows)
        return;
    for (size_t process = 0; process < windows->catalog->processes.count; process++)
        nt_page_map_destroy(windows->maps[process]);
    nt_free(windows->maps);
    nt_interner_free(&windows->views);
    NT_VEC_FREE(&windows->members);
    nt_free(windows->positions);
    nt_free(windows);
}

static struct view view_of(uint32_t process, const struct nt_sample *sample)
{
    return (struct view){sample->block_address, sample->block_size, process, sample->object};
}

void nt_windows_add(struct nt_windows *windows, uint32_t thread, const struct nt_sample *sample)
{
    if (!nt_sample_is_in_window(windows->catalog, sample))
        return;
    const struct view view = view_of(windows->catalog->threads.items[thread].process, sample);
    bool added;
    const uint32_t id = nt_interner_add(&windows->views, &view, sizeof view, &added);
    if (added)
        NT_VEC_PUSH(&windows->members)->view = view;
    windows->members.items[id - 1].samples += !sample->touch;
    if (!windows->maps[view.process])
        windows->maps[view.process] = nt_page_map_create(windows->catalog, view.process, 0);
    if (sample->touch)
        nt_page_map_add(windows->maps[view.process], thread, sample);
}

static uint64_t use_key(uint32_t process, uint32_t object)
{
    return (uint64_t)process << 32 | object;
}

static int compare_first_calls(const void *left, const void *right)
{
    const struct nt_object_use *a = left, *b = right;
    return a->process != b->process ? NT_COMPARE(a->process, b->process)
                                    : NT_COMPARE(a->first_allocated, b->first_allocated);
}

static void name_families(struct nt_windows *windows)
{
    const struct nt_catalog *catalog = windows->catalog;
    NT_VEC(struct nt_object_use) uses = {0};
    NT_VEC_EACH (use, &catalog->object_uses)
        if (is_window(catalog, use->object))
            *NT_VEC_PUSH(&uses) = *use;
    if (uses.count > 0)
        qsort(uses.items, uses.count, sizeof *uses.items, compare_first_calls);
    struct nt_map turns = {0};
    for (size_t i = 0, turn = 0; i < uses.count; i++) {
        turn = i > 0 && uses.items[i].process == uses.items[i - 1].process ? turn + 1 : 0;
        *nt_map_insert(&turns, use_key(uses.items[i].process, uses.items[i].object)) = turn;
    }
    NT_VEC_EACH (member, &windows->members) {
        const struct view *view = &member->view;
        const uint64_t parts[] = {catalog->processes.items[view->process].host, view->size,
                                  *nt_map_insert(&turns, use_key(view->process, view->object))};
        member->family = nt_hash_bytes(parts, sizeof parts);
    }
    nt_map_free(&turns);
    NT_VEC_FREE(&uses);
}

static int compare_owners(const struct member *a, const struct member *b)
{
    return a->family != b->family ? NT_COMPARE(a->family, b->family)
                                  : NT_COMPARE(a->view.process, b->view.process);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return compare_owners(a, b) ? compare_owners(a, b) : NT_COMPARE(a->view.address, b->view.address);
}

/** Takes the view that a rank uses most for its own part, which is number @p own of @p parts. */
static void count_from_own_part(struct member *views, uint32_t own, uint32_t parts)
{
    const uint32_t count = views->siblings;
    const struct member *busiest = views;
    for (const struct member *member = views; member < views + count; member++)
        busiest = member->samples > busiest->samples ? member : busiest;
    const double origin = (double)busiest->view.address;
    for (struct member *member = views; member < views + count; member++) {
        const double distance =
            ((double)member->view.address - origin) / (double)NT_MAX(member->view.size, 1);
        member->position = (uint32_t)(own + lround(distance));
        member->siblings = parts;
    }
}

/**
 * Only sampled parts are known. Where one rank was seen on a part for every rank, the others' can be placed.
 */
static void complete_family(struct member *first, const struct member *end)
{
    uint32_t ranks = 0, parts = 0;
    for (const struct member *views = first; views < end; views += views->siblings, ranks++)
        parts = NT_MAX(parts, views->siblings);
    for (uint32_t rank = 0; parts == ranks && rank < ranks; rank++) {
        struct member *views = first;
        first += views->siblings;
        if (views->siblings < parts)
            count_from_own_part(views, rank, parts);
    }
}

void nt_windows_finish(struct nt_windows *windows)
{
    struct member *members = windows->members.items;
    const size_t count = windows->members.count;
    for (size_t process = 0; process < windows->catalog->processes.count; process++)
        if (windows->maps[process])
            nt_page_map_finish(windows->maps[process]);
    name_families(windows);
    if (count > 0)
        qsort(members, count, sizeof *members, compare_members);
    windows->positions = nt_alloc(count + 1, sizeof *windows->positions);
    for (size_t i = 0, first = 0, end = 0; i < count; i++) {
        first = i == end ? i : first;
        while (end < count && compare_owners(&members[end], &members[first]) == 0)
            end++;
        members[i].position = (uint32_t)(i - first);
        members[i].siblings = (uint32_t)(end - first);
        windows->positions[nt_interner_find(&windows->views, &members[i].view, sizeof members[i].view)] = i;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && members[end].family == members[first].family)
            end++;
        complete_family(&members[first], &members[end]);
    }
}

static struct nt_claim claim_in(struct nt_windows *windows, const struct view *view,
                                const struct nt_sample *sample)
{
    struct nt_sample there = *sample;
    there.address = view->address + (sample->address - sample->block_address);
    there.block_address = view->address;
    there.object = view->object;
    return nt_page_map_find(windows->maps[view->process], &there);
}

/** A rank's pattern may reach into what the touches of another stand for. */
static bool precedes(const struct nt_claim *a, const struct nt_claim *b)
{
    const bool firm = a->evidence >= NT_EVIDENCE_NEAR;
    return a->evidence &&
           (!b->evidence || (firm == (b->evidence >= NT_EVIDENCE_NEAR) ? a->time < b->time : firm));
}

struct nt_claim nt_windows_find(struct nt_windows *windows, uint32_t *process, const struct nt_sample *sample)
{
    struct nt_claim first = {.evidence = NT_EVIDENCE_NONE};
    const struct view view = view_of(*process, sample);
    const uint32_t id = nt_interner_find(&windows->views, &view, sizeof view);
    if (!id)
        return first;
    const struct member *all = windows->members.items, *own = &all[windows->positions[id]], *member = own;
    while (member > all && member[-1].family == own->family)
        member--;
    for (; member < all + windows->members.count && member->family == own->family; member++) {
        if (member->siblings != own->siblings)
            return (struct nt_claim){.evidence = NT_EVIDENCE_NONE};
        if (member->position != own->position)
            continue;
        const struct nt_claim claim = claim_in(windows, &member->view, sample);
        if (precedes(&claim, &first)) {
            first = claim;
            *process = member->view.process;
        }
    }
    return first;
}
