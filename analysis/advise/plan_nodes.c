#include "advise/plan_nodes.h"

#include "format/plan.h"

#include <string.h>

struct choice {
    const struct nt_machine *machine;
    const struct nt_node_set *allowed;
    const char *memory;
};

static bool is_candidate(const struct choice *choice, const struct nt_node *node)
{
    if (!nt_node_set_has(choice->allowed, node->number))
        return false;
    if (!choice->memory)
        return true;
    return strcmp(choice->memory, NT_MEMORY_WITHOUT_CPUS) == 0 ? !node->has_cpus
                                                               : strcmp(choice->memory, node->memory) == 0;
}

/** Lower is better. Special memory is used only where the plan asks for it, or nothing else is allowed. */
static uint64_t remoteness(const struct choice *choice, uint32_t cpu, const struct nt_node *node)
{
    const uint64_t locality = nt_machine_locality(choice->machine, cpu, node->number);
    const uint64_t distance =
        nt_machine_distance(choice->machine, nt_machine_cpu_node(choice->machine, cpu), node->number);
    const uint64_t tier = locality == NT_LOCALITY_LOCAL ? 0 : choice->memory || node->has_cpus ? 1 : 2;
    return tier << 48 | distance << 8 | locality;
}

static uint16_t nearest_node(const struct choice *choice, uint32_t cpu)
{
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(choice->machine, &count), *best = NULL;
    for (const struct nt_node *node = nodes; node < nodes + count; node++)
        if (is_candidate(choice, node) &&
            (!best || remoteness(choice, cpu, node) < remoteness(choice, cpu, best)))
            best = node;
    return best ? best->number : NT_NO_NODE;
}

static struct nt_node_set nodes_near(const struct choice *choice, const struct nt_cpu_mask *cpus)
{
    struct nt_node_set nodes = {0};
    for (uint32_t cpu = 0; cpu < NT_CPU_LIMIT; cpu++)
        if (CPU_ISSET_S(cpu, sizeof *cpus, cpus->sets))
            nt_node_set_add(&nodes, nearest_node(choice, cpu));
    return nodes;
}

/** Adds @p count threads that share @p nodes. */
static void add_threads(struct nt_team_nodes *team, const struct nt_node_set *nodes, size_t count)
{
    const size_t node_count = nt_node_set_count(nodes);
    team->unbound |= node_count > 1;
    for (size_t turn = 0, thread = 0, node = 0; turn < node_count; turn++, node++) {
        node = nt_node_set_next(nodes, node);
        nt_node_set_add(&team->all, node);
        for (; thread < count && thread * node_count / count == turn; thread++)
            team->of_threads[team->thread_count++] = (uint16_t)node;
    }
}

struct nt_team_nodes *nt_plan_team_nodes(const struct nt_machine *machine, const struct nt_node_set *allowed,
                                         const char *memory, const struct nt_cpu_mask *threads, size_t count)
{
    const struct choice choice = {machine, allowed, memory};
    struct nt_team_nodes *team = nt_alloc(1, sizeof *team + count * sizeof *team->of_threads);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && memcmp(&threads[first], &threads[end], sizeof *threads) == 0)
            end++;
        const struct nt_node_set nodes = nodes_near(&choice, &threads[first]);
        add_threads(team, &nodes, end - first);
    }
    return team;
}
