#include "advise/tiers.h"

#include "base/vec.h"
#include "query/match.h"

#include <string.h>

enum {
    LOCAL_DISTANCE = 10,
    /** Firmware puts memory on the package, such as HBM that it does not label, below this. */
    FAR_DISTANCE = 14,
    LEAST_REMOTE_SLOWDOWN = 2
};

static bool is_kind(const struct nt_node *node, const char *memory)
{
    return strcmp(node->memory, memory) == 0;
}

bool nt_node_is_fast(const struct nt_node *node)
{
    return !node->has_cpus && is_kind(node, "HBM");
}

bool nt_node_is_slow(const struct nt_machine *machine, const struct nt_node *node)
{
    if (node->has_cpus || is_kind(node, "HBM") || is_kind(node, "GPU"))
        return false;
    if (is_kind(node, "CXL") || is_kind(node, "NVM"))
        return true;
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    for (size_t i = 0; i < count; i++)
        if (nodes[i].has_cpus && nt_machine_distance(machine, nodes[i].number, node->number) < FAR_DISTANCE)
            return false;
    return true;
}

bool nt_node_is_ordinary(const struct nt_node *node)
{
    return node->has_cpus && node->has_memory;
}

size_t nt_ordinary_node_count(const struct nt_machine *machine)
{
    size_t count, ordinary = 0;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    for (size_t i = 0; i < count; i++)
        ordinary += nt_node_is_ordinary(&nodes[i]);
    return ordinary;
}

char *nt_node_list(const struct nt_machine *machine, bool (*test)(const struct nt_node *))
{
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    NT_VEC(uint32_t) numbers = {0};
    for (size_t i = 0; i < count; i++)
        if (test(&nodes[i]))
            *NT_VEC_PUSH(&numbers) = nodes[i].number;
    char *list = nt_number_list_text(numbers.items, numbers.count);
    NT_VEC_FREE(&numbers);
    return list;
}

double nt_remote_slowdown(const struct nt_machine *machine)
{
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    unsigned farthest = 0;
    for (size_t from = 0; from < count; from++) {
        for (size_t to = 0; to < count && nodes[from].has_cpus; to++) {
            const unsigned distance = nt_machine_distance(machine, nodes[from].number, nodes[to].number);
            if (nt_node_is_ordinary(&nodes[to]))
                farthest = NT_MAX(farthest, distance);
        }
    }
    const size_t sharers = nt_ordinary_node_count(machine);
    return NT_MAX((double)farthest / LOCAL_DISTANCE, (double)NT_MAX(sharers, LEAST_REMOTE_SLOWDOWN));
}
