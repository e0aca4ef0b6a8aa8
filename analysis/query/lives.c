#include "query/lives.h"

#include "base/compiler.h"
#include "base/map.h"
#include "query/scenario.h"
#include "query/search.h"

#include <stdlib.h>

enum {
    /** Nanoseconds that a fault may take, besides one for each byte that it clears. */
    FAULT_TIME = 20000,
    /** Thinning leaves gaps of up to this many times their mean. */
    GAP_FACTOR = 4
};

/** The bytes that @p touch stands for. */
static double bytes_of(const struct nt_touch *touch)
{
    return (double)touch->pages * (double)(UINT64_C(1) << touch->page_shift);
}

static int compare_addresses(const void *left, const void *right)
{
    return NT_COMPARE(((const struct nt_touch *)left)->address, ((const struct nt_touch *)right)->address);
}

/**
 * What one thread touched outside of a parallel region, such as an array's edges, is no part of a schedule.
 */
static void fit_schedule(struct nt_life *life, const struct nt_touch *clues, uint32_t team_size)
{
    struct nt_mark *marks = nt_alloc(life->clue_count, sizeof *marks);
    size_t count = 0;
    uint32_t last_thread = 0;
    for (const struct nt_touch *clue = clues; clue < clues + life->clue_count; clue++) {
        if (clue->in_team) {
            marks[count++] = (struct nt_mark){clue->address - life->extent.address, clue->thread};
            last_thread = NT_MAX(last_thread, clue->thread);
        }
    }
    /* The loop may have had fewer threads than the process. */
    if (last_thread > 0 && !nt_schedule_fit(marks, count, life->extent.size, team_size, &life->schedule) &&
        last_thread + 1 < team_size)
        nt_schedule_fit(marks, count, life->extent.size, last_thread + 1, &life->schedule);
    nt_free(marks);
}

static bool is_serial(const struct nt_life *life, const struct nt_touch *clues, uint32_t team_size)
{
    const uint64_t span = clues[life->clue_count - 1].address - clues->address;
    return !clues->in_team || span > life->extent.size / NT_MAX(team_size, 1);
}

static void add_life(struct nt_lives *lives, const struct nt_life_extent *extent, struct nt_touch *touches,
                     size_t count, uint32_t team_size)
{
    struct nt_life life = {*extent, touches->extent, .start = touches->time,
                           .first_clue = lives->clues.count};
    struct nt_map touchers = {0};
    for (struct nt_touch *touch = touches; touch < touches + count; touch++) {
        touch->life = (uint32_t)lives->all.count;
        if (touch->is_clue && !touch->lost_race) {
            *NT_VEC_PUSH(&lives->clues) = *touch;
            nt_map_insert(&touchers, touch->thread);
        }
    }
    life.clue_count = lives->clues.count - life.first_clue;
    life.touchers = (uint32_t)touchers.count;
    nt_map_free(&touchers);
    if (life.clue_count > 1)
        qsort(&lives->clues.items[life.first_clue], life.clue_count, sizeof *touches, compare_addresses);
    life.serial = life.touchers == 1 && is_serial(&life, &lives->clues.items[life.first_clue], team_size);
    if (life.touchers > 1 && !extent->is_area)
        fit_schedule(&life, &lives->clues.items[life.first_clue], team_size);
    *NT_VEC_PUSH(&lives->all) = life;
}

/** The touch after @p first, up to @p last, that ends the longest pause. */
static size_t after_longest_pause(const struct nt_touch *touches, size_t first, size_t last)
{
    size_t best = last;
    for (size_t i = last; i > first; i--)
        if (touches[i].time - touches[i - 1].time > touches[best].time - touches[best - 1].time)
            best = i;
    return best;
}

static bool is_race(const struct nt_touch *earlier, const struct nt_touch *later)
{
    return earlier->thread != later->thread &&
           later->time - earlier->time < FAULT_TIME + (UINT64_C(1) << earlier->page_shift);
}

/**
 * Where the life that begins with the first of @p touches ends. Releases are not recorded, but a new life
 * shows when another thread touches a page again, or the touches stand for far more than the block holds. One
 * thread may well fault twice on a page: it reads and then writes, or the kernel has it try again.
 */
static size_t end_of_life(const struct nt_life_extent *extent, struct nt_touch *touches, size_t count)
{
    struct nt_map seen = {0}; /* By page, its touch plus 1. */
    size_t end = count, half_full = 0;
    double bytes = 0;
    for (size_t i = 0; i < count && end == count; i++) {
        uint64_t *earlier = nt_map_insert(&seen, nt_touch_page(&touches[i]));
        touches[i].lost_race = *earlier && is_race(&touches[*earlier - 1], &touches[i]);
        if (touches[i].lost_race)
            continue;
        const size_t previous = *earlier;
        *earlier = i + 1;
        if (previous && touches[previous - 1].thread == touches[i].thread)
            continue;
        if (previous)
            end = after_longest_pause(touches, previous - 1, i);
        else if (bytes > 1.5 * (double)extent->size + 2 * bytes_of(&touches[i]))
            end = after_longest_pause(touches, half_full, i);
        half_full = bytes < (double)extent->size / 2 ? i : half_full;
        bytes += touches[i].estimated || !touches[i].is_clue ? 0 : bytes_of(&touches[i]);
    }
    nt_map_free(&seen);
    return end;
}

void nt_lives_add(struct nt_lives *lives, const struct nt_life_extent *extent, struct nt_touch *touches,
                  size_t count, uint32_t team_size, bool divide)
{
    for (size_t first = 0, length; first < count; first += length) {
        length = divide ? end_of_life(extent, touches + first, count - first) : count;
        add_life(lives, extent, touches + first, length, team_size);
    }
}

void nt_lives_free(struct nt_lives *lives)
{
    NT_VEC_FREE(&lives->all);
    NT_VEC_FREE(&lives->clues);
}

static int compare_lives(const void *left, const void *right)
{
    const struct nt_life *a = left, *b = right;
    return a->extent_id != b->extent_id ? NT_COMPARE(a->extent_id, b->extent_id)
                                        : NT_COMPARE(a->start, b->start);
}

const struct nt_life *nt_lives_find(const struct nt_lives *lives, uint32_t extent, uint64_t time)
{
    const struct nt_life *all = lives->all.items;
    const struct nt_life key = {.extent_id = extent, .start = time};
    const size_t low = nt_count_up_to(&key, all, lives->all.count, sizeof key, compare_lives);
    if (low > 0 && all[low - 1].extent_id == extent)
        return &all[low - 1];
    return low < lives->all.count && all[low].extent_id == extent ? &all[low] : NULL;
}

/** The clues on either side of an address. One of them may be NULL. */
struct neighbours {
    const struct nt_touch *below, *above, *nearest;
    double distance; /**< To the nearest. */
};

static struct neighbours neighbours_of(const struct nt_touch *clues, size_t count, uint64_t address)
{
    const size_t low = nt_count_up_to(&(struct nt_touch){.address = address}, clues, count, sizeof *clues,
                                      compare_addresses);
    const uint64_t down = low > 0 ? address - clues[low - 1].address : UINT64_MAX;
    const uint64_t up = low < count ? clues[low].address - address : UINT64_MAX;
    return (struct neighbours){low > 0 ? &clues[low - 1] : NULL, low < count ? &clues[low] : NULL,
                               &clues[low == count || (low > 0 && down <= up) ? low - 1 : low],
                               (double)NT_MIN(down, up)};
}

/** How far the pages that @p clue stands for may lie from it, where the threads take turns. */
static double reach_of(const struct nt_life *life, const struct nt_touch *clue)
{
    return clue && clue->pages > 1 ? bytes_of(clue) * life->touchers : 0;
}

static enum nt_evidence weigh(const struct nt_life *life, const struct neighbours *around)
{
    const bool enclosed = around->below && around->above;
    const double reach = NT_MAX(reach_of(life, around->below), reach_of(life, around->above));
    if (around->distance <= (enclosed ? reach * GAP_FACTOR / 2 : reach))
        return NT_EVIDENCE_NEAR;
    if (life->extent.is_area)
        return NT_EVIDENCE_NONE;
    /* Old kernels do not tell a page's size, so the nearest touch may have brought in a huge one. */
    const bool plain = life->schedule.threads || life->serial ||
                       (enclosed && around->below->thread == around->above->thread) ||
                       around->distance < (double)NT_HUGE_PAGE;
    return plain ? NT_EVIDENCE_PATTERN : NT_EVIDENCE_NONE;
}

struct nt_claim nt_life_infer(const struct nt_lives *lives, const struct nt_life *life, uint64_t address)
{
    if (!life || life->clue_count == 0 || address - life->extent.address >= life->extent.size)
        return (struct nt_claim){.evidence = NT_EVIDENCE_NONE};
    /* All of a page goes one way. */
    const uint64_t middle = address - address % NT_SMALL_PAGE + NT_SMALL_PAGE / 2;
    const struct neighbours around =
        neighbours_of(&lives->clues.items[life->first_clue], life->clue_count, middle);
    const uint64_t offset = NT_MIN(middle - NT_MIN(middle, life->extent.address), life->extent.size - 1);
    const bool serial_part = !around.nearest->in_team && around.nearest->pages > 1;
    const uint32_t thread = life->schedule.threads && !serial_part
                                ? nt_schedule_thread(&life->schedule, offset)
                                : around.nearest->thread;
    return (struct nt_claim){weigh(life, &around), thread, around.nearest->time, life};
}
