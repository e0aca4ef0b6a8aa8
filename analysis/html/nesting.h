/** Which regions lie around the innermost one, so that a region's filter takes in what is nested in it. */
#ifndef NT_HTML_NESTING_H
#define NT_HTML_NESTING_H

#include "html/listing.h"

#include <jansson.h>

enum {
    /** Also the key of all further nestings, whose outer regions are not known. */
    NT_MOST_NESTINGS = 256
};

/** Where a thread is. */
struct nt_nest {
    uint32_t region;  /**< The innermost, as a position in the listing. */
    uint32_t nesting; /**< The key of the listed regions around it; 0 for none. */
};

/** Borrows `regions` and `labels`. */
struct nt_nestings {
    const struct nt_listed *regions;
    struct nt_labels *labels;
    NT_VEC(struct nt_nest) outer; /**< By key: one of its regions, and the key of the rest. */
    struct nt_map keys;           /**< By both numbers of a nest. */
    struct nt_nest *contexts;     /**< By row of the catalog. */
};

void nt_nestings_init(struct nt_nestings *nestings, const struct nt_listed *regions,
                      struct nt_labels *labels);
void nt_nestings_deinit(struct nt_nestings *nestings);

/** Where a thread is that enters the listed @p region from @p outer. */
struct nt_nest nt_nestings_enter(struct nt_nestings *nestings, struct nt_nest outer, uint32_t region);

/** Where @p sample counts. */
struct nt_nest nt_nestings_place(struct nt_nestings *nestings, const struct nt_sample *sample);

/** For each key, the positions of its regions. */
json_t *nt_nestings_encode(const struct nt_nestings *nestings);

#endif
