/** A search in sorted items, for where bsearch() would find no equal one. */
#ifndef NT_QUERY_SEARCH_H
#define NT_QUERY_SEARCH_H

#include <stddef.h>

/** How many of the @p items do not come after @p key, which is of their type. */
static inline size_t nt_count_up_to(const void *key, const void *items, size_t count, size_t size,
                                    int (*compare)(const void *, const void *))
{
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare((const char *)items + middle * size, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
