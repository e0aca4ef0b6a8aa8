/** Remembers the nodes of recently sampled pages, in fixed memory. A zeroed history is empty. */
#ifndef NT_RESOLVE_PAGE_HISTORY_H
#define NT_RESOLVE_PAGE_HISTORY_H

#include "format/records.h"

#include <stdbool.h>

enum {
    NT_REMEMBERED_PAGES = 1 << 15
};

struct nt_page_history {
    /** The high bits of a page's hash, a flag, and its node plus one. */
    uint64_t pages[NT_REMEMBERED_PAGES];
};

/**
 * Flags @p sample if its page has moved. If its node is unknown, because the page is gone by now or is hidden
 * by NUMA balancing, gives it the node last seen. @p born tells apart the allocations at one address.
 */
void nt_page_history_settle(struct nt_page_history *history, struct nt_sample_record *sample, uint64_t born,
                            bool first_touch);

#endif
