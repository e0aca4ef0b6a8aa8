/** Sets of NUMA nodes, by the kernel's numbers and in the layout of its masks. A zeroed set is empty. */
#ifndef NT_FORMAT_NODE_SET_H
#define NT_FORMAT_NODE_SET_H

#include <stdbool.h>
#include <stddef.h>

enum {
    NT_NODE_LIMIT = 1024, /**< Linux cannot be built for more. */
    NT_NODES_PER_WORD = 8 * sizeof(unsigned long)
};

struct nt_node_set {
    unsigned long words[NT_NODE_LIMIT / NT_NODES_PER_WORD];
};

static inline bool nt_node_set_has(const struct nt_node_set *set, size_t node)
{
    return node < NT_NODE_LIMIT && (set->words[node / NT_NODES_PER_WORD] >> node % NT_NODES_PER_WORD & 1);
}

/** Ignores a number that no node can have. */
static inline void nt_node_set_add(struct nt_node_set *set, size_t node)
{
    if (node < NT_NODE_LIMIT)
        set->words[node / NT_NODES_PER_WORD] |= 1UL << node % NT_NODES_PER_WORD;
}

size_t nt_node_set_count(const struct nt_node_set *set);

/** The lowest node from @p first on, or NT_NODE_LIMIT. */
size_t nt_node_set_next(const struct nt_node_set *set, size_t first);

void nt_node_set_intersect(struct nt_node_set *set, const struct nt_node_set *other);

/** Adds the nodes of a list such as "0-3,8". False if @p text is no such list. */
bool nt_node_set_parse(struct nt_node_set *set, const char *text);

/** Appends such a list to @p *text, as nt_text_append() does. */
void nt_node_set_append(char **text, const struct nt_node_set *set);

#endif
