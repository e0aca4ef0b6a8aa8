/** Walks call stacks through inlined and real calls alike, and picks the step that a user would name. */
#ifndef NT_QUERY_SPOT_H
#define NT_QUERY_SPOT_H

#include "catalog/catalog.h"

/** One step of a stack: a frame, and one of its places. A zeroed spot is past the outermost. */
struct nt_spot {
    uint32_t frame;
    uint32_t place;
};

/** Names or patterns that a user gave. */
struct nt_patterns {
    const char *const *items;
    size_t count;
};

/** Corrections to the catalog's guess of which functions only allocate for their callers. */
struct nt_wrapper_rules {
    struct nt_patterns wrappers;
    struct nt_patterns not_wrappers;
};

struct nt_spot nt_spot_innermost(const struct nt_catalog *catalog, uint32_t frame);
struct nt_spot nt_spot_caller(const struct nt_catalog *catalog, struct nt_spot spot);

/** Within @p frame, the innermost place that is the user's; else the function that holds the code. */
struct nt_spot nt_spot_of_function(const struct nt_catalog *catalog, uint32_t frame);
/** Within @p frame, the innermost place that is the user's; else the innermost. */
struct nt_spot nt_spot_of_line(const struct nt_catalog *catalog, uint32_t frame);
/** In the whole stack of @p frame, the innermost place that is the user's; else the innermost. */
struct nt_spot nt_spot_of_user(const struct nt_catalog *catalog, uint32_t frame);
/** The same for a touch of what @p site allocated; but its elements' constructors count for that line. */
struct nt_spot nt_spot_of_touch(const struct nt_catalog *catalog, uint32_t frame, struct nt_spot site);
/** As nt_spot_of_user(), but out of inlined accessors and kernels: a line in the body of the loop. */
struct nt_spot nt_spot_of_loop(const struct nt_catalog *catalog, uint32_t frame);
/** The site of an allocation: as nt_spot_of_user(), but looking through wrappers where the stack allows. */
struct nt_spot nt_spot_of_site(const struct nt_catalog *catalog, uint32_t frame,
                               const struct nt_wrapper_rules *rules);

static inline const struct nt_place *nt_spot_place(const struct nt_catalog *catalog, struct nt_spot spot)
{
    return &catalog->places.items[spot.place];
}

static inline bool nt_spot_equals(struct nt_spot a, struct nt_spot b)
{
    return a.frame == b.frame && a.place == b.place;
}

static inline bool nt_place_has_line(const struct nt_place *place)
{
    return place->file && place->line;
}

/* These give "" if it is unknown. */
const char *nt_spot_function(const struct nt_catalog *catalog, struct nt_spot spot);
const char *nt_spot_module(const struct nt_catalog *catalog, struct nt_spot spot); /**< Its short name. */
const char *nt_module_name(const struct nt_catalog *catalog, uint32_t module);

/* These give text to release with nt_free(). */
/** "libm.so.6+0x1f30" */
char *nt_spot_address(const struct nt_catalog *catalog, struct nt_spot spot);
/** "solver.c:41"; without a line the function, and without that the address. */
char *nt_spot_text(const struct nt_catalog *catalog, struct nt_spot spot);

#endif
