/** What the page names: the costliest objects, regions and lines, its hosts, and the lanes of its timeline.
 */
#ifndef NT_HTML_LISTING_H
#define NT_HTML_LISTING_H

#include "query/query.h"

enum nt_page_table {
    NT_PAGE_OBJECTS,
    NT_PAGE_REGIONS,
    NT_PAGE_LINES,
    NT_PAGE_RANKS,
    NT_PAGE_TABLE_COUNT
};

extern const struct nt_grouping nt_page_groupings[NT_PAGE_TABLE_COUNT];

/** The first rows of a table. */
struct nt_listed {
    const struct nt_table *table;
    uint32_t count;
    struct nt_map positions; /**< By label. */
};

#define NT_NOT_DRAWN UINT32_MAX

struct nt_listing {
    struct nt_listed objects, regions, lines;
    NT_VEC(uint32_t) hosts;   /**< Those that are drawn, the one with most remote accesses first. */
    NT_VEC(uint32_t) threads; /**< Of those hosts. */
    uint32_t *drawn_threads;  /**< By row of the catalog: the position in `threads`, or NT_NOT_DRAWN. */
    uint32_t ranks_per_lane;  /**< 0 if each thread has a lane. */
    uint32_t lane_count;
};

/** Borrows @p result, whose query had nt_page_groupings. */
void nt_listing_init(struct nt_listing *listing, const struct nt_result *result);
void nt_listing_deinit(struct nt_listing *listing);

/** The position of @p label; `count`, which stands for all the others, if it is not listed. */
static inline uint32_t nt_listed_position(const struct nt_listed *listed, uint64_t label)
{
    const uint64_t *position = nt_map_find(&listed->positions, label);
    return position ? (uint32_t)*position : listed->count;
}

static inline uint32_t nt_listing_lane(const struct nt_listing *listing, const struct nt_catalog *catalog,
                                       uint32_t thread)
{
    return listing->ranks_per_lane ? catalog->threads.items[thread].process / listing->ranks_per_lane
                                   : thread;
}

#endif
