/** Gives pages a memory policy, and moves those that exist. It never changes their contents. */
#ifndef NT_INTERCEPT_PLACEMENT_PAGES_H
#define NT_INTERCEPT_PLACEMENT_PAGES_H

#include "base/address_range.h"
#include "base/page.h"
#include "format/node_set.h"

/** Where the pages of a block go. */
struct nt_layout {
    struct nt_node_set nodes; /**< All that are used. */
    size_t share_count;       /**< 0 to interleave over `nodes`. */
    uint16_t *shares;         /**< Else the node of each equal share. */
};

/** What the process may use: the nodes of its cpuset, less those that `numactl --membind` rules out. */
bool nt_pages_allowed_nodes(struct nt_node_set *allowed);

/** The whole pages within a block. The others are shared with its neighbours. */
struct nt_address_range nt_pages_within(struct nt_address_range block);

/** The mappings that placing @p pages may add to the process. */
size_t nt_layout_mappings(const struct nt_layout *layout, struct nt_address_range pages);

/** Places the whole pages of @p block. A full node spills over to others. A failure sets errno. */
bool nt_pages_place(struct nt_address_range block, const struct nt_layout *layout);

/** For a fresh mapping of the program's, before it is placed: lets mremap() work on it afterwards. */
void nt_pages_keep_joinable(struct nt_address_range block, const struct nt_layout *layout);

/** Returns @p pages to the policy of the process. Those that exist stay where they are. */
void nt_pages_unplace(struct nt_address_range pages);

/** Moves the existing @p pages to where the calling thread would have put them. False if none moved. */
bool nt_pages_bring_back(struct nt_address_range pages);

#endif
