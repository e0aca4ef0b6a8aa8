/** Asks the kernel for the nodes of CPUs and of pages. */
#ifndef NT_INSPECT_NUMA_NODES_H
#define NT_INSPECT_NUMA_NODES_H

#include "base/error.h"
#include "base/vec.h"
#include "base/vocabulary.h"

enum nt_page_query {
    NT_QUERY_MOVE_PAGES,
    NT_QUERY_MEMPOLICY, /**< Slower: a call for each page. */
    NT_QUERY_ONLY_NODE, /**< A resident page can only be on the one node. */
    NT_QUERY_NOTHING,
};

struct nt_numa_nodes {
    NT_VEC(uint16_t) of_cpus; /**< By CPU number. */
    uint16_t only_node;       /**< NT_NO_NODE if there are several. */
    enum nt_page_query query;
};

/** False, with a warning, if the nodes of pages cannot be known. */
bool nt_numa_nodes_init(struct nt_numa_nodes *nodes, struct nt_error *warning);
void nt_numa_nodes_deinit(struct nt_numa_nodes *nodes);

/** Sets each of @p found to its page's node, or to a negative number. Touches and moves no page. */
void nt_numa_nodes_of_pages(const struct nt_numa_nodes *nodes, void **pages, size_t count, int *found);

#endif
