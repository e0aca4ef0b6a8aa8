/**
 * The calling contexts of an archive: paths of open regions, which a sample's functions continue. Private to
 * this folder. All ids count from 1, and are OTF2's plus 1.
 */
#ifndef NT_ARCHIVE_CALL_TREE_H
#define NT_ARCHIVE_CALL_TREE_H

#include "catalog/catalog.h"

struct nt_call_node {
    uint32_t region; /**< A row of the catalog; past those, a function. */
    uint32_t line;   /**< Or 0. */
    uint32_t parent; /**< An earlier node, or 0. */
};

struct nt_call_function {
    nt_string name; /**< Empty for the unnamed code of its module. */
    uint32_t module;
    nt_string file;
};

struct nt_call_line {
    nt_string file;
    uint32_t number;
};

/** What took samples. */
struct nt_call_sampler {
    nt_string name;
    uint32_t unit;
    uint64_t samples; /**< Those with a weight. */
    double weight;
};

/** Zero it, and set `catalog`. */
struct nt_call_tree {
    const struct nt_catalog *catalog;
    struct nt_interner nodes; /**< Like the next two, its keys are the structs above. */
    struct nt_interner functions;
    struct nt_interner lines;
    NT_VEC(struct nt_call_sampler) samplers;
    struct nt_map leaves; /**< By the node of the open regions, and a frame. */
};

static inline const struct nt_call_node *nt_call_tree_node(const struct nt_call_tree *tree, uint32_t node)
{
    return nt_interner_get(&tree->nodes, node);
}

/** The node of @p region within the open regions @p open, which is a node or 0. */
uint32_t nt_call_tree_enter(struct nt_call_tree *tree, uint32_t open, uint32_t region);

/** The node of a sample at @p frame, likewise. */
uint32_t nt_call_tree_leaf(struct nt_call_tree *tree, uint32_t open, uint32_t frame);

/**
 * OTF2's unwind distance: 1 more than the nodes on the path of @p node that are not on that of @p previous.
 */
uint32_t nt_call_tree_distance(const struct nt_call_tree *tree, uint32_t previous, uint32_t node);

/** Counts a sample of @p process, and gives its sampler. */
uint32_t nt_call_tree_count_sample(struct nt_call_tree *tree, const struct nt_process *process,
                                   uint64_t weight);

void nt_call_tree_free(struct nt_call_tree *tree);

#endif
