/** An index of address ranges, which may nest or overlap. A zeroed index is empty. */
#ifndef NT_SYMBOLS_SPANS_H
#define NT_SYMBOLS_SPANS_H

#include "base/vec.h"

#include <stdint.h>

struct nt_span {
    uint64_t start;
    uint64_t end;
    uint64_t reach; /**< The highest end so far, which bounds the search backwards. */
    size_t item;    /**< The owner's index of what lies here. */
};

struct nt_spans {
    NT_VEC(struct nt_span) all;
};

/** Ignores an empty range. */
void nt_spans_add(struct nt_spans *spans, uint64_t start, uint64_t end, size_t item);

/** Must come between adding and finding. */
void nt_spans_sort(struct nt_spans *spans);

/** The innermost span that holds @p address, and of equal ones that of the highest item; or NULL. */
const struct nt_span *nt_spans_find(const struct nt_spans *spans, uint64_t address);

void nt_spans_free(struct nt_spans *spans);

#endif
