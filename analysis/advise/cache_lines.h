/** Finds the cache lines that threads of one process fight over. */
#ifndef NT_ADVISE_CACHE_LINES_H
#define NT_ADVISE_CACHE_LINES_H

#include "advise/access.h"

/** One thread's accesses of one kind to one address, from one line of code. */
struct nt_line_cell {
    uint64_t address;
    uint32_t thread;
    uint32_t object;
    uint32_t line;
    uint8_t width;
    bool writes;
    uint64_t samples;
    uint64_t cost;
    uint64_t modified; /**< Samples that found the line in the cache of a core that had written it. */
    uint64_t hits;     /**< Samples that the hardware found in the core's own caches. */
    uint64_t first, last;
};

/**
 * A zeroed log is empty. Its size is bounded: when it is full, it forgets the cells with the fewest samples.
 */
struct nt_line_log {
    NT_VEC(struct nt_line_cell) cells;
    uint32_t thread;         /**< Of the last cell. Threads come one after another. */
    struct nt_map positions; /**< Of that thread's cells, plus 1. */
    uint64_t samples;
};

/** The cells of one contended cache line. */
struct nt_contended_line {
    const struct nt_line_cell *first, *end;
    /* Pairs of samples, of which one at least is a write, and those of them that meet in a byte. */
    double crossing_pairs, crossing_meetings; /**< From two threads. */
    double own_pairs, own_meetings;           /**< From the same thread. */
};

/** Only a hint that @p access is about to be added. */
void nt_line_log_expect(const struct nt_line_log *log, const struct nt_access *access, enum nt_fetch round);
void nt_line_log_add(struct nt_line_log *log, const struct nt_access *access);
/** After the last sample. */
void nt_line_log_sort(struct nt_line_log *log);
/** Gives each contended line once. Start with a zeroed @p line. */
bool nt_line_log_next(const struct nt_line_log *log, struct nt_contended_line *line);
void nt_line_log_free(struct nt_line_log *log);

#endif
