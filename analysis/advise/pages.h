/**
 * Who uses the pages of an object within one process, and who placed them. It goes by address and not by
 * offset, so that an array of many blocks reads like one of a single block.
 */
#ifndef NT_ADVISE_PAGES_H
#define NT_ADVISE_PAGES_H

#include "advise/access.h"
#include "query/histogram.h"

struct nt_study;

/** What one thread did within one grain of addresses. */
struct nt_page_cell {
    uint64_t grain;
    uint32_t thread;
    uint32_t touch_frame;
    uint64_t samples;
    uint64_t cost;
    uint64_t remote;
    uint64_t touched; /**< Bytes. */
};

/** Unless told otherwise, histograms hold cost by row of `threads`. A zeroed log needs its `grain_shift`. */
struct nt_page_log {
    unsigned grain_shift;
    NT_VEC(struct nt_page_cell) cells;
    uint32_t thread;         /**< Of the last cell. Threads come one after another. */
    struct nt_map positions; /**< Of that thread's cells, plus 1, by grain. */
    uint64_t samples;
    uint64_t written;           /**< Cost. */
    uint64_t unlocated_samples; /**< Those that name the object, but not the page. */
    struct nt_histogram users;
    struct nt_histogram halves[2]; /**< Samples in the lower and in the upper half of their block. */
    struct nt_histogram unlocated;
    struct nt_histogram page_nodes;  /**< Cost by the page's node. */
    struct nt_histogram touch_nodes; /**< Bytes by the page's node. */
    struct nt_histogram touchers;    /**< Bytes. */
    uint64_t touches;
    uint64_t touches_in_teams;
    uint64_t remote_touches;   /**< Whose page went to another node than their thread's, */
    uint64_t touched_remotely; /**< and their bytes. */
    uint64_t touched_huge;     /**< Bytes. */
    uint64_t huge_page_size;
    uint64_t touch_time; /**< The earliest. */
    bool touches_estimated;
};

enum nt_page_pattern {
    NT_PAGES_UNKNOWN, /**< Too few samples tell their page. */
    NT_PAGES_DIVIDED, /**< Each page is mostly used from one node. */
    NT_PAGES_SHARED
};

/** A zeroed one is empty. */
struct nt_page_use {
    enum nt_page_pattern pattern;
    struct nt_histogram remote; /**< Cost by row of `threads`. */
    double remote_share;
    uint64_t unplaced;    /**< Cost for which nothing tells the node. */
    double mixing;        /**< How often samples at neighbouring addresses come from different nodes. */
    double foreign_share; /**< Of the cost, the part on pages that a thread of another node touched first. */
    double concentration; /**< The part on the node that serves most; 0 if unknown. */
    size_t user_nodes;
    uint32_t touch_frame;         /**< Of the line that placed the costliest pages; 0 if unknown. */
    struct nt_histogram touchers; /**< Bytes that this line placed, by row of `threads`. */
};

/** A grain that divides @p bytes into a bounded number of cells, and is no less than a page. */
unsigned nt_page_grain_shift(uint64_t bytes);

/** Only a hint that @p access is about to be added. */
void nt_page_log_expect(const struct nt_page_log *log, const struct nt_access *access, enum nt_fetch round);
/** Takes each access that tells its page. */
void nt_page_log_add_place(struct nt_page_log *log, const struct nt_access *access);
/** Takes all accesses, as sums of those that differ only in address and time. */
void nt_page_log_add_accesses(struct nt_page_log *log, const struct nt_access *sum, uint64_t samples,
                              uint16_t page_node);
void nt_page_log_add_touch(struct nt_page_log *log, const struct nt_study *study, uint32_t thread,
                           const struct nt_sample *touch);
/** After the last sample of the process. */
void nt_page_log_conclude(struct nt_page_log *log, const struct nt_study *study, struct nt_page_use *use);
/** Whether the threads go over whole blocks, and not each over its own part of every block. */
bool nt_page_log_blocks_are_whole(const struct nt_page_log *log);
/** The bytes in use, estimated from how often samples meet in a grain; 0 without any. After concluding. */
uint64_t nt_page_log_footprint(const struct nt_page_log *log);

void nt_page_log_free(struct nt_page_log *log);
void nt_page_use_free(struct nt_page_use *use);

#endif
