#include "intercept/placement_pages.h"

#include "base/compiler.h"
#include "base/hash.h"

#include <errno.h>
#include <linux/futex.h>
#include <numaif.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    GIANT_PAGE_SIZE = 1 << 30,
    MASK_BITS = NT_NODE_LIMIT + 1, /* The kernel reads one fewer. */
    MODE_BITS = 0xff,
    DEACTIVATE = 20,        /* MADV_COLD */
    STATIC_NODES = 1 << 15, /* MPOL_F_STATIC_NODES */
    LEAST_HUGE_PAGES_PER_NODE = 4,
    PROBES = 32,
    BATCH = 256,
};

bool nt_pages_allowed_nodes(struct nt_node_set *allowed)
{
    struct nt_node_set bound = {0};
    int mode;
    if (get_mempolicy(NULL, allowed->words, MASK_BITS, NULL, MPOL_F_MEMS_ALLOWED) != 0 ||
        get_mempolicy(&mode, bound.words, MASK_BITS, NULL, 0) != 0)
        return false;
    nt_node_set_intersect(&bound, allowed);
    if ((mode & MODE_BITS) == MPOL_BIND && nt_node_set_count(&bound) > 0)
        *allowed = bound;
    return true;
}

static uint64_t round_down(uint64_t address, uint64_t unit)
{
    return address / unit * unit;
}

struct nt_address_range nt_pages_within(struct nt_address_range block)
{
    const uint64_t start = nt_page_round_up(block.start);
    return (struct nt_address_range){start, NT_MAX(start, nt_page_start(block.end))};
}

/** The kernel interleaves whole huge pages, and a few of those cannot be spread evenly. */
static bool needs_small_pages(struct nt_address_range pages, const struct nt_node_set *nodes)
{
    const size_t count = nt_node_set_count(nodes);
    return count > 1 && (pages.end - pages.start) / NT_HUGE_PAGE_SIZE < LEAST_HUGE_PAGES_PER_NODE * count;
}

size_t nt_layout_mappings(const struct nt_layout *layout, struct nt_address_range pages)
{
    size_t count = 2;
    if (layout->share_count == 0 && needs_small_pages(pages, &layout->nodes))
        count += (pages.end - pages.start) / NT_HUGE_PAGE_SIZE * 2;
    for (size_t i = 1; i < layout->share_count; i++)
        count += layout->shares[i] != layout->shares[i - 1];
    return count;
}

static bool set_policy(struct nt_address_range pages, int mode, const struct nt_node_set *nodes,
                       unsigned flags)
{
    return mbind((void *)pages.start, pages.end - pages.start, mode, nodes ? nodes->words : NULL,
                 nodes ? MASK_BITS : 0, flags) == 0;
}

static struct nt_node_set only(size_t node)
{
    struct nt_node_set set = {0};
    nt_node_set_add(&set, node);
    return set;
}

static bool is_resident(void *page)
{
    unsigned char flags;
    return mincore(page, 1, &flags) == 0 && (flags & 1);
}

/**
 * Whether the pages that exist are not spread over @p nodes, judged by a few of them. A request to move pages
 * stalls every CPU even if it finds none, which a temporary in a loop cannot afford.
 */
static bool needs_moving(struct nt_address_range pages, const struct nt_node_set *nodes)
{
    const uint64_t page_count = (pages.end - pages.start) / NT_PAGE_SIZE;
    const size_t count = NT_MIN(page_count, (uint64_t)PROBES);
    void *probes[PROBES];
    int found[PROBES];
    for (size_t i = 0; i < count; i++) {
        const uint64_t page = i * page_count / count + nt_hash_mix(i) % (page_count / count);
        probes[i] = (void *)(pages.start + page * NT_PAGE_SIZE);
        found[i] = -1;
    }
    move_pages(0, count, probes, NULL, found, 0);
    size_t known = 0, most_on_one = 0;
    for (size_t i = 0; i < count; i++) {
        /* Older kernels hide the node of a page that NUMA balancing has marked. */
        if (found[i] < 0 ? is_resident(probes[i]) : !nt_node_set_has(nodes, (size_t)found[i]))
            return true;
        size_t alike = 0;
        for (size_t other = 0; found[i] >= 0 && other < count; other++)
            alike += found[other] == found[i];
        known += found[i] >= 0;
        most_on_one = NT_MAX(most_on_one, alike);
    }
    return 2 * most_on_one > known + known / nt_node_set_count(nodes) + 1;
}

/** A huge page moves as a whole, with data that belongs elsewhere. Advice on a part of one splits it. */
static void split_huge_pages_at_ends(struct nt_address_range pages)
{
    if (pages.start % NT_HUGE_PAGE_SIZE)
        madvise((void *)pages.start, NT_PAGE_SIZE, DEACTIVATE);
    if (pages.end % NT_HUGE_PAGE_SIZE)
        madvise((void *)(pages.end - NT_PAGE_SIZE), NT_PAGE_SIZE, DEACTIVATE);
}

static bool prefer(struct nt_address_range pages, uint16_t node)
{
    const struct nt_node_set nodes = only(node);
    if (!set_policy(pages, MPOL_PREFERRED, &nodes, 0))
        return false;
    if (needs_moving(pages, &nodes)) {
        split_huge_pages_at_ends(pages);
        set_policy(pages, MPOL_PREFERRED, &nodes, MPOL_MF_MOVE);
    }
    return true;
}

/** Moves to @p node each run of @p unit bytes whose number leaves @p turn when divided by @p turns. */
static void move_turn(struct nt_address_range pages, uint64_t unit, size_t turn, size_t turns, int node)
{
    void *batch[BATCH];
    int targets[BATCH], results[BATCH];
    size_t count = 0;
    for (uint64_t page = pages.start; page < pages.end; page += NT_PAGE_SIZE) {
        if (page / unit % turns == turn) {
            batch[count] = (void *)page;
            targets[count++] = node;
        }
        if (count == BATCH || (count > 0 && page + NT_PAGE_SIZE == pages.end)) {
            if (move_pages(0, count, batch, targets, results, MPOL_MF_MOVE) < 0 && errno != ENOENT)
                return; /* The node is full. */
            count = 0;
        }
    }
}

/**
 * Keeps transparent huge pages out of @p pages. One page in each gets a policy that differs only in form,
 * which divides the mapping. MADV_NOHUGEPAGE would do too, but could not be undone.
 */
static void forgo_huge_pages(struct nt_address_range pages, const struct nt_node_set *nodes)
{
    for (uint64_t end = round_down(pages.end, NT_HUGE_PAGE_SIZE); end >= pages.start + NT_HUGE_PAGE_SIZE;
         end -= NT_HUGE_PAGE_SIZE)
        set_policy((struct nt_address_range){end - NT_PAGE_SIZE, end}, MPOL_INTERLEAVE | STATIC_NODES, nodes,
                   0);
}

/** mbind() would leave every page that is on one of the nodes already, even if all are on the same. */
static bool interleave(struct nt_address_range pages, const struct nt_node_set *nodes)
{
    if (!set_policy(pages, MPOL_INTERLEAVE, nodes, 0))
        return false;
    const bool finely = needs_small_pages(pages, nodes);
    if (finely)
        forgo_huge_pages(pages, nodes);
    if (!needs_moving(pages, nodes))
        return true;
    for (uint64_t at = pages.start; finely && at < pages.end; at += NT_HUGE_PAGE_SIZE)
        madvise((void *)at, NT_PAGE_SIZE, DEACTIVATE);
    split_huge_pages_at_ends(pages);
    const size_t turns = nt_node_set_count(nodes);
    for (size_t turn = 0, node = 0; turn < turns; turn++, node++) {
        node = nt_node_set_next(nodes, node);
        move_turn(pages, finely ? NT_PAGE_SIZE : NT_HUGE_PAGE_SIZE, turn, turns, (int)node);
    }
    return true;
}

/** Each cut divides the mapping, so no transparent huge page will reach across one. */
static bool place_shares(struct nt_address_range block, const struct nt_layout *layout, uint64_t page_size)
{
    const struct nt_address_range pages = nt_pages_within(block);
    const uint64_t share = (block.end - block.start) / layout->share_count;
    uint64_t start = pages.start;
    for (size_t next = 1; next <= layout->share_count; next++) {
        const bool last = next == layout->share_count;
        if (!last && layout->shares[next] == layout->shares[next - 1])
            continue;
        const uint64_t cut = round_down(block.start + next * share + page_size / 2, page_size);
        const uint64_t end = last ? pages.end : NT_MIN(cut, pages.end);
        if (start < end && !prefer((struct nt_address_range){start, end}, layout->shares[next - 1]))
            return false;
        start = NT_MAX(start, end);
    }
    return true;
}

bool nt_pages_place(struct nt_address_range block, const struct nt_layout *layout)
{
    if (layout->share_count == 0)
        return interleave(nt_pages_within(block), &layout->nodes);
    /* A mapping of hugetlbfs refuses to be cut within one of its pages. */
    static const uint64_t page_sizes[] = {NT_PAGE_SIZE, NT_HUGE_PAGE_SIZE, GIANT_PAGE_SIZE};
    for (size_t i = 0; i < NT_COUNT_OF(page_sizes); i++) {
        if (place_shares(block, layout, page_sizes[i]))
            return true;
        if (errno != EINVAL)
            break;
    }
    return false;
}

/*
 * mremap() fails on a divided mapping, and the kernel rejoins the pieces only if it had a page before the
 * cut. This futex operation writes a word's own value back, and fails where a store would crash.
 */
void nt_pages_keep_joinable(struct nt_address_range block, const struct nt_layout *layout)
{
    if (nt_node_set_count(&layout->nodes) == 1)
        return;
    const struct nt_node_set first =
        only(layout->share_count ? layout->shares[0] : nt_node_set_next(&layout->nodes, 0));
    if (set_policy(nt_pages_within(block), MPOL_PREFERRED, &first, 0))
        syscall(SYS_futex, block.start, FUTEX_WAKE_OP_PRIVATE, 0, 0L, block.start,
                FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_NE, 0));
}

void nt_pages_unplace(struct nt_address_range pages)
{
    set_policy(pages, MPOL_DEFAULT, NULL, 0);
}

bool nt_pages_bring_back(struct nt_address_range pages)
{
    unsigned node;
    if (syscall(SYS_getcpu, NULL, &node, NULL) != 0)
        return false;
    const struct nt_node_set here = only(node);
    if (!needs_moving(pages, &here))
        return false;
    split_huge_pages_at_ends(pages);
    return set_policy(pages, MPOL_DEFAULT, NULL, MPOL_MF_MOVE);
}
