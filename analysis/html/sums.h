/** The sums behind the page's figures. */
#ifndef NT_HTML_SUMS_H
#define NT_HTML_SUMS_H

#include "html/cube.h"
#include "html/nesting.h"

/** sums.c gives the axes of each, and page/types.d.ts their meaning. */
enum nt_page_cube {
    NT_CUBE_TOTALS,
    NT_CUBE_LEVELS,
    NT_CUBE_FLOWS,
    NT_CUBE_THREADS,
    NT_CUBE_LINES,
    NT_CUBE_ACTIVITY,
    NT_CUBE_REMOTE,
    NT_CUBE_POINTS,
    NT_CUBE_PAGES,
    NT_CUBE_TOUCHERS,
    NT_CUBE_COUNT
};

extern const char *const nt_page_cube_names[NT_CUBE_COUNT];

/** What is known of the samples of a listed object. */
struct nt_plotted {
    double chance;           /**< That a sample is drawn as a point. */
    uint64_t smallest_block; /**< Of those that were sampled or touched; 0 without any. */
    uint64_t largest_block;
};

struct nt_page_sums {
    struct nt_cube cubes[NT_CUBE_COUNT];
    struct nt_nestings nestings;
    struct nt_plotted *objects; /**< As in the listing. */
};

/** Reads the dataset of @p result again, and the regions in @p archive, which may be NULL. */
void nt_page_sums_init(struct nt_page_sums *sums, struct nt_archive *archive, struct nt_result *result,
                       const struct nt_listing *listing);
void nt_page_sums_deinit(struct nt_page_sums *sums);

#endif
