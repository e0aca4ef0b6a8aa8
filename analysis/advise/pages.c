#include "advise/pages.h"

#include "advise/study.h"
#include "base/page.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_GRAINS = 1 << 14,
    HUGE_PAGE = 2 << 20,
    LEAST_LOCATED_SAMPLES = 12,
    DISTANCES = 65
};
/** Data is shared if its neighbouring samples mix this much, compared with any two of its samples. */
#define SHARED_MIXING 0.6
#define CLEAR_DEVIATIONS 3.2

typedef const struct nt_page_cell *cell_pointer;

unsigned nt_page_grain_shift(uint64_t bytes)
{
    unsigned shift = NT_PAGE_SHIFT;
    while (bytes >> shift > MOST_GRAINS)
        shift++;
    return shift;
}

static struct nt_page_cell *cell_at(struct nt_page_log *log, uint64_t address, uint32_t thread)
{
    const uint64_t grain = address >> log->grain_shift;
    if (thread != log->thread)
        nt_map_free(&log->positions);
    log->thread = thread;
    uint64_t *position = nt_map_insert(&log->positions, grain);
    if (!*position) {
        *NT_VEC_PUSH(&log->cells) = (struct nt_page_cell){.grain = grain, .thread = thread};
        *position = log->cells.count;
    }
    return &log->cells.items[*position - 1];
}

void nt_page_log_expect(const struct nt_page_log *log, const struct nt_access *access, enum nt_fetch round)
{
    nt_fetch(round, &log->positions, access->sample->address >> log->grain_shift, log->cells.items,
             sizeof *log->cells.items);
}

void nt_page_log_add_place(struct nt_page_log *log, const struct nt_access *access)
{
    struct nt_page_cell *cell = cell_at(log, access->sample->address, access->thread);
    cell->samples++;
    cell->cost += access->cost;
    cell->remote += access->remote ? access->cost : 0;
    const uint64_t offset = access->sample->address - access->sample->block_address;
    if (offset < access->sample->block_size)
        nt_histogram_add(&log->halves[offset >= access->sample->block_size / 2], access->thread, 1);
}

void nt_page_log_add_accesses(struct nt_page_log *log, const struct nt_access *sum, uint64_t samples,
                              uint16_t page_node)
{
    log->samples += samples;
    log->written += nt_sample_writes(sum->sample) ? sum->cost : 0;
    nt_histogram_add(&log->users, sum->thread, sum->cost);
    if (sum->sample->flags & NT_ACCESS_BASE_ONLY) {
        log->unlocated_samples += samples;
        nt_histogram_add(&log->unlocated, sum->thread, sum->cost);
    } else if (page_node != NT_NO_NODE) {
        nt_histogram_add(&log->page_nodes, page_node, sum->cost);
    }
}

static void mark_touch(struct nt_page_log *log, uint64_t address, uint32_t thread, uint32_t frame,
                       uint64_t bytes)
{
    struct nt_page_cell *cell = cell_at(log, address, thread);
    cell->touch_frame = cell->touched ? cell->touch_frame : frame;
    cell->touched += bytes;
}

void nt_page_log_add_touch(struct nt_page_log *log, const struct nt_study *study, uint32_t thread,
                           const struct nt_sample *touch)
{
    const uint64_t size = nt_touch_page_size(touch, nt_thread_process(study->catalog, thread));
    const uint64_t page = touch->address - touch->address % size, bytes = size * touch->weight;
    /* Both ends, so that all of a huge page is nearest to its own touch. */
    mark_touch(log, page, thread, touch->frame, bytes / 2);
    mark_touch(log, page + size - 1, thread, touch->frame, bytes / 2);
    log->touch_time = log->touches++ ? NT_MIN(log->touch_time, touch->time) : touch->time;
    nt_histogram_add(&log->touchers, thread, bytes);
    log->touches_in_teams += nt_context_is_parallel(study->catalog, touch->context);
    log->touches_estimated |= (touch->flags & NT_ACCESS_ESTIMATED) != 0;
    if (size >= HUGE_PAGE) {
        log->touched_huge += bytes;
        log->huge_page_size = size;
    }
    if (touch->node != NT_NO_NODE)
        nt_histogram_add(&log->touch_nodes, touch->node, bytes);
    if (nt_machine_locality(study->machine, touch->cpu, touch->node) == NT_LOCALITY_REMOTE) {
        log->remote_touches++;
        log->touched_remotely += bytes;
    }
}

static int compare_cells(const void *left, const void *right)
{
    const struct nt_page_cell *a = left, *b = right;
    return a->grain != b->grain ? NT_COMPARE(a->grain, b->grain) : NT_COMPARE(a->thread, b->thread);
}

static cell_pointer end_of_cells(const struct nt_page_log *log)
{
    return log->cells.items + log->cells.count;
}

static cell_pointer end_of_grain(const struct nt_page_log *log, cell_pointer first)
{
    cell_pointer end = first;
    while (end < end_of_cells(log) && end->grain == first->grain)
        end++;
    return end;
}

static struct nt_histogram samples_by_node(const struct nt_study *study, cell_pointer first, cell_pointer end)
{
    struct nt_histogram nodes = {0};
    for (cell_pointer cell = first; cell < end; cell++)
        if (cell->samples > 0)
            nt_histogram_add(&nodes, study->threads[cell->thread].home, cell->samples);
    return nodes;
}

/** The chance that a sample of @p a and another one of @p b, which may be the same set, differ in node. */
static double chance_to_differ(const struct nt_histogram *a, const struct nt_histogram *b)
{
    const double itself = a == b;
    const double pairs = (double)a->total * ((double)b->total - itself);
    double alike = 0;
    NT_VEC_EACH (bin, &a->bins)
        alike += (double)bin->amount * ((double)nt_histogram_amount(b, bin->key) - itself);
    return pairs > 0 ? 1 - alike / pairs : 0;
}

/** Samples that are neighbours in address order, by the logarithm of their distance in grains. */
struct neighbours {
    double pairs[DISTANCES];
    double differing[DISTANCES];
};

static struct neighbours pair_neighbours(const struct nt_page_log *log, const struct nt_study *study)
{
    struct neighbours neighbours = {0};
    struct nt_histogram previous = {0};
    uint64_t previous_grain = 0;
    for (cell_pointer first = log->cells.items, end; first < end_of_cells(log); first = end) {
        end = end_of_grain(log, first);
        const struct nt_histogram nodes = samples_by_node(study, first, end);
        if (nodes.total == 0)
            continue;
        neighbours.pairs[0] += (double)(nodes.total - 1);
        neighbours.differing[0] += (double)(nodes.total - 1) * chance_to_differ(&nodes, &nodes);
        if (previous.total > 0) {
            const int distance = DISTANCES - 1 - __builtin_clzll(first->grain - previous_grain);
            neighbours.pairs[distance]++;
            neighbours.differing[distance] += chance_to_differ(&previous, &nodes);
        }
        nt_histogram_free(&previous);
        previous = nodes;
        previous_grain = first->grain;
    }
    nt_histogram_free(&previous);
    return neighbours;
}

/** Fine stripes show only among the closest neighbours, so those decide if they mix clearly less than @p
 * chance. */
static double mixing_of(const struct neighbours *neighbours, double chance)
{
    double pairs = 0, differing = 0;
    for (size_t distance = 0; distance < DISTANCES; distance++) {
        pairs += neighbours->pairs[distance];
        differing += neighbours->differing[distance];
        if (differing < SHARED_MIXING * chance * pairs &&
            differing < chance * pairs - CLEAR_DEVIATIONS * sqrt(pairs * chance * (1 - chance)))
            break;
    }
    return pairs > 0 ? differing / pairs : 0;
}

static void find_pattern(const struct nt_page_log *log, const struct nt_study *study, struct nt_page_use *use)
{
    struct nt_histogram nodes = samples_by_node(study, log->cells.items, end_of_cells(log));
    const struct neighbours neighbours = pair_neighbours(log, study);
    const double chance = chance_to_differ(&nodes, &nodes);
    use->mixing = mixing_of(&neighbours, chance);
    if (nodes.total >= LEAST_LOCATED_SAMPLES && nodes.total * 4 >= log->samples)
        use->pattern = use->mixing > SHARED_MIXING * chance ? NT_PAGES_SHARED : NT_PAGES_DIVIDED;
    nt_histogram_free(&nodes);
    NT_VEC_EACH (user, &log->users.bins)
        nt_histogram_add(&nodes, study->threads[user->key].home, user->amount);
    use->user_nodes = nodes.bins.count;
    nt_histogram_free(&nodes);
}

/** Samples without a page may have been anywhere in the object, so the touches stand in for them. */
static void find_remote(const struct nt_page_log *log, const struct nt_study *study, struct nt_page_use *use)
{
    NT_VEC_EACH (cell, &log->cells)
        if (cell->remote > 0)
            nt_histogram_add(&use->remote, cell->thread, cell->remote);
    const bool by_touches = use->pattern != NT_PAGES_DIVIDED && log->touch_nodes.total > 0;
    NT_VEC_EACH (user, &log->unlocated.bins) {
        const uint64_t at_home = nt_histogram_amount(&log->touch_nodes, study->threads[user->key].home);
        const double away = by_touches ? 1 - nt_fraction(at_home, log->touch_nodes.total) : 0;
        nt_histogram_add(&use->remote, user->key, (uint64_t)((double)user->amount * away));
    }
    use->remote_share =
        nt_fraction(use->remote.total, log->users.total - (by_touches ? 0 : log->unlocated.total));
    use->unplaced = log->users.total - log->page_nodes.total - log->unlocated.total;
    /* Those without a page are taken to be like the rest, if there is any. */
    use->unplaced += by_touches || log->page_nodes.total > use->unplaced ? 0 : log->unlocated.total;
    const bool located = use->pattern != NT_PAGES_UNKNOWN && log->page_nodes.total > 0;
    const struct nt_histogram *nodes = located ? &log->page_nodes : &log->touch_nodes;
    if (nodes->total > 0)
        use->concentration = nt_fraction(nt_histogram_largest(nodes)->amount, nodes->total);
}

static cell_pointer next_touched(const struct nt_page_log *log, cell_pointer cell)
{
    while (cell < end_of_cells(log) && !cell->touched)
        cell++;
    return cell < end_of_cells(log) ? cell : NULL;
}

/** Only some faults are sampled, so a page counts as placed by the nearest touch. Gives the remote cost by
 * the frame of that touch. */
static struct nt_histogram blame_touches(const struct nt_page_log *log, const struct nt_study *study,
                                         struct nt_page_use *use)
{
    struct nt_histogram frames = {0};
    uint64_t foreign = 0;
    cell_pointer before = NULL, after = next_touched(log, log->cells.items);
    for (cell_pointer cell = log->cells.items; cell < end_of_cells(log) && (before || after); cell++) {
        if (cell == after) {
            before = cell;
            after = next_touched(log, cell + 1);
        }
        const bool back = before && (!after || cell->grain - before->grain <= after->grain - cell->grain);
        cell_pointer touch = back ? before : after;
        if (study->threads[touch->thread].home != study->threads[cell->thread].home)
            foreign += cell->cost;
        if (cell->remote > 0)
            nt_histogram_add(&frames, touch->touch_frame, cell->remote);
    }
    use->foreign_share = nt_fraction(foreign, log->users.total - log->unlocated.total);
    return frames;
}

/** The frame of the user's line that has most in @p frames; one in library code only if there is no other. */
static uint32_t chief_frame(const struct nt_study *study, const struct nt_histogram *frames)
{
    struct nt_histogram lines = {0};
    NT_VEC_EACH (frame, &frames->bins)
        if (!nt_spot_place(study->catalog, nt_spot_of_user(study->catalog, (uint32_t)frame->key))->system)
            nt_histogram_add(&lines, nt_label_user_line(study->labels, (uint32_t)frame->key), frame->amount);
    const struct nt_bin *line = nt_histogram_largest(&lines), *chief = NULL;
    NT_VEC_EACH (frame, &frames->bins)
        if ((!line || nt_label_user_line(study->labels, (uint32_t)frame->key) == line->key) &&
            (!chief || frame->amount > chief->amount))
            chief = frame;
    nt_histogram_free(&lines);
    return chief ? (uint32_t)chief->key : 0;
}

static void find_touchers(const struct nt_page_log *log, const struct nt_study *study,
                          struct nt_page_use *use)
{
    struct nt_histogram frames = blame_touches(log, study, use);
    if (use->pattern == NT_PAGES_UNKNOWN || frames.total == 0) {
        nt_histogram_free(&frames);
        NT_VEC_EACH (cell, &log->cells)
            if (cell->touched)
                nt_histogram_add(&frames, cell->touch_frame, cell->touched);
    }
    use->touch_frame = chief_frame(study, &frames);
    nt_histogram_free(&frames);
    const uint32_t line = nt_label_user_line(study->labels, use->touch_frame);
    NT_VEC_EACH (cell, &log->cells)
        if (cell->touched && nt_label_user_line(study->labels, cell->touch_frame) == line)
            nt_histogram_add(&use->touchers, cell->thread, cell->touched);
}

void nt_page_log_conclude(struct nt_page_log *log, const struct nt_study *study, struct nt_page_use *use)
{
    nt_map_free(&log->positions);
    if (log->cells.count > 0)
        qsort(log->cells.items, log->cells.count, sizeof *log->cells.items, compare_cells);
    find_pattern(log, study, use);
    find_remote(log, study, use);
    find_touchers(log, study, use);
}

/* A thread with a part of its own stays in one half, unless that part is the middle one. */
bool nt_page_log_blocks_are_whole(const struct nt_page_log *log)
{
    uint64_t matched = 0;
    NT_VEC_EACH (lower, &log->halves[0].bins)
        matched += 2 * NT_MIN(lower->amount, nt_histogram_amount(&log->halves[1], lower->key));
    return matched * 2 > log->halves[0].total + log->halves[1].total;
}

/* Chao's estimator: many grains that were seen once, and few twice, mean many that were not seen. */
uint64_t nt_page_log_footprint(const struct nt_page_log *log)
{
    uint64_t seen = 0, once = 0, twice = 0;
    for (cell_pointer cell = log->cells.items, end; cell < end_of_cells(log);) {
        uint64_t samples = 0;
        for (end = end_of_grain(log, cell); cell < end; cell++)
            samples += cell->samples;
        seen += samples > 0;
        once += samples == 1;
        twice += samples == 2;
    }
    return (seen + once * once / (2 * twice + 1)) << log->grain_shift;
}

void nt_page_log_free(struct nt_page_log *log)
{
    NT_VEC_FREE(&log->cells);
    nt_map_free(&log->positions);
    nt_histogram_free(&log->users);
    nt_histogram_free(&log->halves[0]);
    nt_histogram_free(&log->halves[1]);
    nt_histogram_free(&log->touchers);
    nt_histogram_free(&log->unlocated);
    nt_histogram_free(&log->page_nodes);
    nt_histogram_free(&log->touch_nodes);
}

void nt_page_use_free(struct nt_page_use *use)
{
    nt_histogram_free(&use->remote);
    nt_histogram_free(&use->touchers);
}
