#include "advise/cache_lines.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    MOST_CELLS = 1 << 18,
    /** Among more lines than this, threads seldom want the same one while it is still in a cache. */
    MOST_HOT_LINES = 2048,
    LEAST_SAMPLES = 4,
    /** A line is read-mostly if fewer than one in so many of its samples write. */
    RARE_WRITES = 20,
    LEAST_MODIFIED = 2,
    /** On a line with more cells than this, the pairs are too many to count, and are estimated. */
    MOST_PARTNERS = 1024
};

typedef const struct nt_line_cell *cell_pointer;

static uint64_t key_of(uint64_t address, uint32_t object, uint32_t line, bool writes)
{
    return nt_hash_mix(address) ^ ((uint64_t)object << 33 | (uint64_t)line << 1 | writes);
}

static uint64_t key_of_access(const struct nt_access *access)
{
    return key_of(access->sample->address, access->object, access->line, nt_sample_writes(access->sample));
}

static void forget_rare_cells(struct nt_line_log *log)
{
    for (uint64_t least = 2; log->cells.count > MOST_CELLS / 2; least *= 2) {
        size_t kept = 0;
        NT_VEC_EACH (cell, &log->cells)
            if (cell->samples >= least)
                log->cells.items[kept++] = *cell;
        log->cells.count = kept;
    }
    nt_map_clear(&log->positions);
    NT_VEC_EACH (cell, &log->cells)
        if (cell->thread == log->thread)
            *nt_map_insert(&log->positions, key_of(cell->address, cell->object, cell->line, cell->writes)) =
                (uint64_t)(cell - log->cells.items) + 1;
}

void nt_line_log_expect(const struct nt_line_log *log, const struct nt_access *access, enum nt_fetch round)
{
    nt_fetch(round, &log->positions, key_of_access(access), log->cells.items, sizeof *log->cells.items);
}

void nt_line_log_add(struct nt_line_log *log, const struct nt_access *access)
{
    if (access->thread != log->thread)
        nt_map_free(&log->positions);
    log->thread = access->thread;
    if (log->cells.count == MOST_CELLS)
        forget_rare_cells(log);
    const struct nt_sample *sample = access->sample;
    uint64_t *position = nt_map_insert(&log->positions, key_of_access(access));
    if (!*position) {
        *NT_VEC_PUSH(&log->cells) = (struct nt_line_cell){
            .address = sample->address,
            .thread = access->thread,
            .object = access->object,
            .line = access->line,
            .width = (uint8_t)nt_sample_width(sample),
            .writes = nt_sample_writes(sample),
            .first = sample->time,
        };
        *position = log->cells.count;
    }
    struct nt_line_cell *cell = &log->cells.items[*position - 1];
    const bool own_cache = sample->level == NT_LEVEL_L1 || sample->level == NT_LEVEL_L2;
    const bool modified = sample->flags & NT_ACCESS_MODIFIED;
    cell->samples++;
    cell->cost += access->cost;
    cell->modified += modified;
    cell->hits += own_cache && !modified;
    cell->last = sample->time;
    log->samples++;
}

static int compare_cells(const void *left, const void *right)
{
    const struct nt_line_cell *a = left, *b = right;
    return a->address != b->address ? NT_COMPARE(a->address, b->address) : NT_COMPARE(a->thread, b->thread);
}

void nt_line_log_sort(struct nt_line_log *log)
{
    nt_map_free(&log->positions);
    if (log->cells.count > 0)
        qsort(log->cells.items, log->cells.count, sizeof *log->cells.items, compare_cells);
}

static bool is_hot_and_written(const struct nt_line_log *log, const struct nt_contended_line *line)
{
    uint64_t samples = 0, writes = 0, modified = 0, hits = 0;
    for (cell_pointer cell = line->first; cell < line->end; cell++) {
        samples += cell->samples;
        writes += cell->writes ? cell->samples : 0;
        modified += cell->modified;
        hits += cell->hits;
    }
    if (modified >= LEAST_MODIFIED)
        return true;
    return hits < samples && samples >= NT_MAX(LEAST_SAMPLES, log->samples / MOST_HOT_LINES) && writes >= 2 &&
           writes * RARE_WRITES >= samples;
}

/** A few samples do not tell when a thread began or ended, so they get the benefit of the doubt. */
static bool are_concurrent(cell_pointer a, cell_pointer b)
{
    if (a->samples < LEAST_SAMPLES || b->samples < LEAST_SAMPLES)
        return true;
    return a->first <= b->last && b->first <= a->last;
}

/** Adds the pairs of @p a with @p b, which is not before it, @p times over. */
static void add_pairs(struct nt_contended_line *line, cell_pointer a, cell_pointer b, uint64_t times)
{
    if (!(a->writes || b->writes || a->modified || b->modified) || !are_concurrent(a, b))
        return;
    const double partners = a == b ? (double)(a->samples - 1) / 2 : (double)b->samples;
    const double pairs = (double)times * (double)a->samples * partners;
    const double meetings = b->address < a->address + a->width ? pairs : 0;
    *(a->thread == b->thread ? &line->own_pairs : &line->crossing_pairs) += pairs;
    *(a->thread == b->thread ? &line->own_meetings : &line->crossing_meetings) += meetings;
}

/** On a crowded line, a cell meets every nth of the later ones; the more samples it has, the smaller is n. */
static void count_pairs(struct nt_contended_line *line)
{
    const size_t count = (size_t)(line->end - line->first);
    const uint64_t longest_step = (count + MOST_PARTNERS - 1) / MOST_PARTNERS;
    uint64_t samples = 0;
    for (cell_pointer cell = line->first; cell < line->end; cell++)
        samples += cell->samples;
    for (size_t i = 0; i < count; i++) {
        cell_pointer cell = &line->first[i];
        const uint64_t step = NT_MIN(samples / cell->samples / MOST_PARTNERS + 1, longest_step);
        add_pairs(line, cell, cell, 1);
        for (size_t other = i + 1 + nt_hash_mix(i) % step; other < count; other += step)
            add_pairs(line, cell, &line->first[other], step);
    }
}

bool nt_line_log_next(const struct nt_line_log *log, struct nt_contended_line *line)
{
    cell_pointer cells = log->cells.items;
    for (size_t next = line->end ? (size_t)(line->end - cells) : 0; next < log->cells.count;) {
        const size_t first = next;
        while (next < log->cells.count &&
               cells[next].address / NT_CACHE_LINE == cells[first].address / NT_CACHE_LINE)
            next++;
        *line = (struct nt_contended_line){.first = &cells[first], .end = &cells[next]};
        if (is_hot_and_written(log, line))
            count_pairs(line);
        /* A thread that merely looks in now and then takes the line away too seldom to matter. */
        if (line->crossing_pairs > 0 && line->crossing_pairs * RARE_WRITES >= line->own_pairs)
            return true;
    }
    return false;
}

void nt_line_log_free(struct nt_line_log *log)
{
    NT_VEC_FREE(&log->cells);
    nt_map_free(&log->positions);
    log->samples = 0;
}
