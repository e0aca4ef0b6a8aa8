/** The lines of source that the page shows, with the text around them. */
#ifndef NT_HTML_EXCERPTS_H
#define NT_HTML_EXCERPTS_H

#include "query/spot.h"

#include <jansson.h>

struct nt_source_search {
    bool omitted;                   /**< No text goes into the page. */
    struct nt_patterns directories; /**< Where to look before a file's own path. */
};

struct nt_excerpt_file {
    nt_string path;
    uint64_t built; /**< By when its code had been compiled, on the wall clock; or 0. */
    NT_VEC(uint32_t) lines;
};

/** A zeroed one is empty. The files that come first are the first to get room for their text. */
struct nt_excerpts {
    NT_VEC(struct nt_excerpt_file) files;
    struct nt_map positions; /**< In `files`, plus 1, by path. */
};

/** Asks for the line of @p spot. Gives a new reference: [file, line], or null if there is no line. */
json_t *nt_excerpts_add(struct nt_excerpts *excerpts, const struct nt_catalog *catalog, struct nt_spot spot);

/** Reads the files. A new array, with an entry for each. */
json_t *nt_excerpts_read(const struct nt_excerpts *excerpts, const struct nt_catalog *catalog,
                         const struct nt_source_search *search);

void nt_excerpts_free(struct nt_excerpts *excerpts);

#endif
