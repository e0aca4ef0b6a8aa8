/** Tells which thread of a process placed the page behind an address, at a given time. */
#ifndef NT_QUERY_PAGE_MAP_H
#define NT_QUERY_PAGE_MAP_H

#include "archive/reader.h"
#include "query/lives.h"

/**
 * With more touches than this, a process's map keeps only the first by each thread of each page of a block.
 * So its memory depends on the data, and not on how often that is faulted in.
 */
#define NT_MOST_ORDERED_TOUCHES (UINT64_C(1) << 20)

struct nt_page_map;

/** Borrows @p catalog. @p page_size is that of a scenario. */
struct nt_page_map *nt_page_map_create(const struct nt_catalog *catalog, uint32_t process,
                                       uint64_t page_size);
void nt_page_map_destroy(struct nt_page_map *map); /**< Accepts NULL. */

/** Whether the touches of @p process are few enough to be all kept. */
bool nt_page_map_keeps_order(const struct nt_catalog *catalog, uint32_t process);

/** Takes a touch by a row of `threads`, and ignores it if it placed nothing. */
void nt_page_map_add(struct nt_page_map *map, uint32_t thread, const struct nt_sample *touch);
/** After the last touch, and before the first question. */
void nt_page_map_finish(struct nt_page_map *map);

struct nt_claim nt_page_map_find(struct nt_page_map *map, const struct nt_sample *sample);

static inline bool nt_sample_has_page(const struct nt_sample *sample)
{
    return (sample->flags & NT_ACCESS_ADDRESSED) && !(sample->flags & NT_ACCESS_BASE_ONLY);
}

#endif
