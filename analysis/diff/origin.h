/** Where in the source an object or region comes from, in terms that hold from one build to the next. */
#ifndef NT_DIFF_ORIGIN_H
#define NT_DIFF_ORIGIN_H

#include "query/labels.h"

enum nt_trait {
    NT_TRAIT_KIND,
    NT_TRAIT_FILE, /**< Without its directory. */
    NT_TRAIT_FUNCTION,
    NT_TRAIT_NAME,    /**< The variable or symbol. */
    NT_TRAIT_OWNER,   /**< Its name further out, which it has only beside a twin. */
    NT_TRAIT_CALLERS, /**< The user's functions that led to an allocation. */
    NT_TRAIT_LINES,   /**< Its own, and those of the calls. */
    NT_TRAIT_BUILD,
    NT_TRAIT_COUNT
};

enum {
    NT_ORDERING_LINES = 4
};

/** Compared as bytes. */
struct nt_source_origin {
    uint64_t traits[NT_TRAIT_COUNT];   /**< Hashes; 0 for what is unknown. */
    uint64_t lines[NT_ORDERING_LINES]; /**< Its own, then those of its callers; without lines, offsets. */
};

struct nt_source_origin nt_origin_of_object(const struct nt_labels *labels, const struct nt_label *object);
struct nt_source_origin nt_origin_of_region(const struct nt_labels *labels, const struct nt_label *region);

#endif
