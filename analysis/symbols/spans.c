#include "symbols/spans.h"

#include "base/compiler.h"

#include <stdlib.h>

void nt_spans_add(struct nt_spans *spans, uint64_t start, uint64_t end, size_t item)
{
    if (start < end)
        *NT_VEC_PUSH(&spans->all) = (struct nt_span){.start = start, .end = end, .item = item};
}

static int outermost_first(const void *left, const void *right)
{
    const struct nt_span *a = left, *b = right;
    if (a->start != b->start)
        return NT_COMPARE(a->start, b->start);
    if (a->end != b->end)
        return NT_COMPARE(b->end, a->end);
    return NT_COMPARE(a->item, b->item);
}

void nt_spans_sort(struct nt_spans *spans)
{
    if (spans->all.count)
        qsort(spans->all.items, spans->all.count, sizeof *spans->all.items, outermost_first);
    uint64_t reach = 0;
    NT_VEC_EACH (span, &spans->all)
        span->reach = reach = NT_MAX(reach, span->end);
}

const struct nt_span *nt_spans_find(const struct nt_spans *spans, uint64_t address)
{
    size_t low = 0, high = spans->all.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (spans->all.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && spans->all.items[low].reach > address)
        if (spans->all.items[low].end > address)
            return &spans->all.items[low];
    return NULL;
}

void nt_spans_free(struct nt_spans *spans)
{
    NT_VEC_FREE(&spans->all);
}
