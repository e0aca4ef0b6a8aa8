#include "archive/call_tree.h"

#include "symbols/system_code.h"

/** A function of a stack, called or inlined. */
struct step {
    const struct nt_place *place;
    uint32_t module;
};

typedef NT_VEC(struct step) steps; /**< From the innermost. */

static uint32_t add_node(struct nt_call_tree *tree, uint32_t parent, uint32_t region,
                         const struct nt_place *place)
{
    const struct nt_call_line line = {place->file, place->line};
    const struct nt_call_node node = {
        region, line.file && line.number ? nt_interner_add(&tree->lines, &line, sizeof line, NULL) : 0,
        parent};
    return nt_interner_add(&tree->nodes, &node, sizeof node, NULL);
}

uint32_t nt_call_tree_enter(struct nt_call_tree *tree, uint32_t open, uint32_t region)
{
    const struct nt_catalog *catalog = tree->catalog;
    return add_node(tree, open, region, &catalog->places.items[catalog->regions.items[region].place]);
}

/** A sample without code has one step, of which nothing is known. */
static steps list_steps(const struct nt_catalog *catalog, uint32_t frame)
{
    steps stack = {0};
    do {
        const struct nt_frame *row = &catalog->frames.items[frame];
        uint32_t place = row->place;
        do
            NT_VEC_APPEND(&stack, (struct step){&catalog->places.items[place], row->module});
        while ((place = catalog->places.items[place].inlined_into));
        frame = row->caller;
    } while (frame);
    return stack;
}

static bool is_runtime(const struct nt_catalog *catalog, const struct step *step)
{
    return nt_runtime_of_code(nt_catalog_text(catalog, catalog->modules.items[step->module].path),
                              nt_catalog_text(catalog, step->place->function)) != NT_RUNTIME_NONE;
}

/** Of the innermost open region that is MPI's or OpenMP's; NT_ROLE_USER if there is none. */
static uint32_t runtime_role(const struct nt_call_tree *tree, uint32_t open)
{
    uint32_t role = NT_ROLE_USER;
    for (; open && role == NT_ROLE_USER; open = nt_call_tree_node(tree, open)->parent)
        role = tree->catalog->regions.items[nt_call_tree_node(tree, open)->region].role;
    return role;
}

/**
 * How many steps lie within a region of @p role. The others led to it, and beneath it they would seem to be
 * called from it. OpenMP's work starts where the runtime calls the user; all else where the user calls it.
 */
static size_t count_inner_steps(const struct nt_catalog *catalog, const steps *stack, uint32_t role)
{
    const bool runs_users_code = nt_role_is_openmp(role) && !nt_role_is_openmp_wait(role);
    size_t inner = stack->count;
    for (size_t first = 0, end; role != NT_ROLE_USER && first < stack->count; first = end + 1) {
        size_t past_runtime = 0;
        for (end = first; end < stack->count && stack->items[end].place->system; end++)
            past_runtime = is_runtime(catalog, &stack->items[end]) ? end + 1 : past_runtime;
        if (past_runtime && (first > 0 || !runs_users_code))
            return runs_users_code ? first : past_runtime;
        if (past_runtime)
            inner = past_runtime;
    }
    return inner;
}

static uint32_t add_stack(struct nt_call_tree *tree, uint32_t open, uint32_t frame)
{
    const struct nt_catalog *catalog = tree->catalog;
    steps stack = list_steps(catalog, frame);
    uint32_t node = open;
    for (size_t i = count_inner_steps(catalog, &stack, runtime_role(tree, open)); i-- > 0;) {
        const struct nt_place *place = stack.items[i].place;
        const struct nt_call_function function = {place->function, stack.items[i].module, place->file};
        const uint32_t id = nt_interner_add(&tree->functions, &function, sizeof function, NULL);
        node = add_node(tree, node, (uint32_t)catalog->regions.count - 1 + id, place);
    }
    NT_VEC_FREE(&stack);
    return node;
}

uint32_t nt_call_tree_leaf(struct nt_call_tree *tree, uint32_t open, uint32_t frame)
{
    uint64_t *leaf = nt_map_insert(&tree->leaves, (uint64_t)open << 32 | frame);
    if (!*leaf)
        *leaf = add_stack(tree, open, frame);
    return (uint32_t)*leaf;
}

uint32_t nt_call_tree_distance(const struct nt_call_tree *tree, uint32_t previous, uint32_t node)
{
    uint32_t distance = 1;
    while (node != previous) {
        uint32_t *later = node > previous ? &node : &previous;
        distance += later == &node;
        *later = nt_call_tree_node(tree, *later)->parent;
    }
    return distance;
}

uint32_t nt_call_tree_count_sample(struct nt_call_tree *tree, const struct nt_process *process,
                                   uint64_t weight)
{
    size_t row = 0;
    while (row < tree->samplers.count && (tree->samplers.items[row].name != process->sampler ||
                                          tree->samplers.items[row].unit != process->unit))
        row++;
    if (row == tree->samplers.count)
        NT_VEC_APPEND(&tree->samplers,
                      (struct nt_call_sampler){.name = process->sampler, .unit = process->unit});
    tree->samplers.items[row].samples += weight > 0;
    tree->samplers.items[row].weight += (double)weight;
    return (uint32_t)row + 1;
}

void nt_call_tree_free(struct nt_call_tree *tree)
{
    nt_interner_free(&tree->nodes);
    nt_interner_free(&tree->functions);
    nt_interner_free(&tree->lines);
    NT_VEC_FREE(&tree->samplers);
    nt_map_free(&tree->leaves);
}
