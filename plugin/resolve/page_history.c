#include "resolve/page_history.h"

#include "base/hash.h"
#include "base/page.h"

#define NODE_MASK UINT64_C(0xffff)
#define MOVE_UNTOLD UINT64_C(0x10000)
#define HASH_MASK (~(NODE_MASK | MOVE_UNTOLD))

void nt_page_history_settle(struct nt_page_history *history, struct nt_sample_record *sample, uint64_t born,
                            bool first_touch)
{
    if (sample->flags & NT_ACCESS_BASE_ONLY)
        return;
    const uint64_t hash = nt_hash_add(born, sample->address >> NT_PAGE_SHIFT);
    uint64_t *entry = &history->pages[hash % NT_REMEMBERED_PAGES];
    const bool seen = !first_touch && (*entry & NODE_MASK) && (*entry & HASH_MASK) == (hash & HASH_MASK);
    const uint16_t earlier = seen ? (uint16_t)((*entry & NODE_MASK) - 1) : NT_NO_NODE;
    if (sample->node != NT_NO_NODE) {
        /* Without an allocation, a page that was freed and touched anew would look the same. */
        const bool moved = seen && born && (earlier != sample->node || (*entry & MOVE_UNTOLD));
        if (moved)
            sample->flags |= NT_ACCESS_PAGE_MOVED;
        /* The fault of NUMA balancing mostly sees the move first, but reports count moves by samples. */
        const bool untold = moved && (sample->flags & NT_ACCESS_REFAULT);
        *entry = (hash & HASH_MASK) | (untold ? MOVE_UNTOLD : 0) | (sample->node + 1U);
    } else if (seen) {
        sample->node = earlier;
        sample->flags |= NT_ACCESS_NODE_INFERRED;
    }
}
