#include "machine/machine.h"

#include "base/text.h"
#include "base/vec.h"
#include "machine/survey.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    ABSENT = -1,
    /** Memory is of high bandwidth if the firmware rates it at this many times the CPUs' own. */
    HIGH_BANDWIDTH_FACTOR = 2
};

struct cpu {
    uint16_t node;
    uint16_t local; /**< The node whose memory is local to it. */
};

/** Where a node number's rows are, or ABSENT. */
struct indexes {
    int node;
    int surveyed;
};

struct nt_machine {
    struct nt_survey *survey; /**< Empty without a topology. */
    NT_VEC(struct cpu) cpus;
    NT_VEC(struct nt_node) nodes;
    NT_VEC(struct indexes) by_number;
};

static struct indexes indexes_of(const struct nt_machine *machine, uint16_t node)
{
    return node < machine->by_number.count ? machine->by_number.items[node]
                                           : (struct indexes){ABSENT, ABSENT};
}

static const struct nt_surveyed_node *surveyed_node(const struct nt_machine *machine, uint16_t node)
{
    const int index = indexes_of(machine, node).surveyed;
    return index == ABSENT ? NULL : &machine->survey->nodes[index];
}

static bool is_attached(const struct nt_machine *machine, uint32_t cpu, uint16_t node)
{
    const int index = indexes_of(machine, node).surveyed;
    return index != ABSENT && cpu < machine->survey->cpu_count &&
           nt_survey_attached(machine->survey, (size_t)index)[cpu];
}

static int cpu_package(const struct nt_machine *machine, uint32_t cpu)
{
    return cpu < machine->survey->cpu_count ? nt_survey_packages(machine->survey)[cpu] : ABSENT;
}

/**
 * Of the nodes attached to a CPU, the one that holds it has the lowest rank: plain memory before HBM before
 * the rest; then the fewest CPUs; then the lowest number, as Linux numbers the nodes with CPUs first.
 */
static uint64_t rank_as_owner(const struct nt_surveyed_node *node)
{
    const uint64_t kind = node->kind <= NT_MEMORY_DRAM ? 0 : node->kind == NT_MEMORY_HBM ? 1 : 2;
    return kind << 48 | (uint64_t)node->cpu_count << 16 | node->number;
}

static uint16_t likely_node(const struct nt_survey *survey, size_t cpu)
{
    const struct nt_surveyed_node *best = NULL;
    for (size_t i = 0; cpu < survey->cpu_count && i < survey->node_count; i++) {
        const struct nt_surveyed_node *node = &survey->nodes[i];
        if (nt_survey_attached(survey, i)[cpu] && (!best || rank_as_owner(node) < rank_as_owner(best)))
            best = node;
    }
    return best ? best->number : NT_NO_NODE;
}

static void list_cpus(struct nt_machine *machine, const uint16_t *cpu_nodes, size_t cpu_count)
{
    for (size_t cpu = 0; cpu < NT_MAX(cpu_count, machine->survey->cpu_count); cpu++) {
        const bool told = cpu < cpu_count && cpu_nodes[cpu] != NT_NO_NODE;
        NT_VEC_PUSH(&machine->cpus)->node = told ? cpu_nodes[cpu] : likely_node(machine->survey, cpu);
    }
}

static struct indexes *mention_node(struct nt_machine *machine, uint16_t number)
{
    while (machine->by_number.count <= number)
        *NT_VEC_PUSH(&machine->by_number) = (struct indexes){ABSENT, ABSENT};
    machine->by_number.items[number].node = 0; /* Present; add_node() gives it its row. */
    return &machine->by_number.items[number];
}

static void add_node(struct nt_machine *machine, uint16_t number, bool sizes_known)
{
    struct indexes *indexes = &machine->by_number.items[number];
    indexes->node = (int)machine->nodes.count;
    struct nt_node *node = NT_VEC_PUSH(&machine->nodes);
    node->number = number;
    if (indexes->surveyed == ABSENT) {
        /* Unless told otherwise, hwloc leaves out the nodes that have no memory. */
        node->has_memory = machine->survey->node_count == 0;
        return;
    }
    node->bytes = machine->survey->nodes[indexes->surveyed].bytes;
    node->has_memory = node->bytes > 0 || !sizes_known;
}

static void list_nodes(struct nt_machine *machine)
{
    const struct nt_survey *survey = machine->survey;
    bool sizes_known = false;
    for (size_t i = 0; i < survey->node_count; i++) {
        mention_node(machine, survey->nodes[i].number)->surveyed = (int)i;
        sizes_known |= survey->nodes[i].bytes > 0;
    }
    NT_VEC_EACH (cpu, &machine->cpus)
        if (cpu->node != NT_NO_NODE)
            mention_node(machine, cpu->node);

    for (size_t number = 0; number < machine->by_number.count; number++)
        if (machine->by_number.items[number].node != ABSENT)
            add_node(machine, (uint16_t)number, sizes_known);
    NT_VEC_EACH (cpu, &machine->cpus)
        if (cpu->node != NT_NO_NODE)
            machine->nodes.items[indexes_of(machine, cpu->node).node].has_cpus = true;
}

/** The one package of the node's own CPUs or, if it has none, of those that it is attached to. */
static int node_package(const struct nt_machine *machine, const struct nt_node *node)
{
    int package = ABSENT;
    for (uint32_t cpu = 0; cpu < machine->survey->cpu_count; cpu++) {
        const bool belongs = node->has_cpus ? nt_machine_cpu_node(machine, cpu) == node->number
                                            : is_attached(machine, cpu, node->number);
        if (!belongs || cpu_package(machine, cpu) == ABSENT)
            continue;
        if (package != ABSENT && package != cpu_package(machine, cpu))
            return ABSENT;
        package = cpu_package(machine, cpu);
    }
    return package;
}

static bool has_high_bandwidth(const struct nt_machine *machine, const struct nt_surveyed_node *node)
{
    for (uint32_t cpu = 0; cpu < machine->survey->cpu_count; cpu++) {
        const struct nt_surveyed_node *own = surveyed_node(machine, nt_machine_cpu_node(machine, cpu));
        if (own && own->bandwidth && is_attached(machine, cpu, node->number))
            return node->bandwidth / HIGH_BANDWIDTH_FACTOR >= own->bandwidth;
    }
    return false;
}

static const char *memory_name(const struct nt_machine *machine, const struct nt_node *node)
{
    static const char *const names[] = {
        [NT_MEMORY_UNTOLD] = "unknown",
        [NT_MEMORY_DRAM] = "DRAM",
        [NT_MEMORY_HBM] = "HBM",
        [NT_MEMORY_NVM] = "NVM",
        [NT_MEMORY_CXL] = "CXL",
        [NT_MEMORY_GPU] = "GPU",
        [NT_MEMORY_SPECIFIC_PURPOSE] = "SPM",
    };
    const struct nt_surveyed_node *surveyed = surveyed_node(machine, node->number);
    if (!surveyed || !node->has_memory)
        return names[NT_MEMORY_UNTOLD];
    if (surveyed->kind != NT_MEMORY_UNTOLD)
        return names[surveyed->kind];
    /* hwloc labels memory only where it is not the CPUs' ordinary kind, or has other kinds beside it. */
    if (node->has_cpus)
        return names[NT_MEMORY_DRAM];
    return names[has_high_bandwidth(machine, surveyed) ? NT_MEMORY_HBM : NT_MEMORY_UNTOLD];
}

/** Lower is nearer: by distance, then by place in the topology. UINT64_MAX if nothing relates the two. */
static uint64_t rank_as_nearest(const struct nt_machine *machine, uint32_t cpu, const struct nt_node *node)
{
    const uint64_t distance = nt_machine_distance(machine, nt_machine_cpu_node(machine, cpu), node->number);
    const bool attached = is_attached(machine, cpu, node->number);
    const bool same_package = node->package != ABSENT && node->package == cpu_package(machine, cpu);
    if (!node->has_memory || !(distance || attached || same_package))
        return UINT64_MAX;
    return (distance ? distance : UINT_MAX) << 3 | (unsigned)!attached << 2 | (unsigned)!node->has_cpus << 1 |
           (unsigned)!same_package;
}

static uint16_t local_node(const struct nt_machine *machine, uint32_t cpu)
{
    const struct nt_node *own = nt_machine_find_node(machine, nt_machine_cpu_node(machine, cpu));
    if (own && own->has_memory)
        return own->number;
    uint16_t nearest = NT_NO_NODE;
    uint64_t best = UINT64_MAX;
    for (size_t i = 0; cpu < machine->survey->cpu_count && i < machine->nodes.count; i++) {
        const uint64_t rank = rank_as_nearest(machine, cpu, &machine->nodes.items[i]);
        if (rank < best) {
            best = rank;
            nearest = machine->nodes.items[i].number;
        }
    }
    return nearest;
}

/** Takes over @p survey. */
static struct nt_machine *classify(struct nt_survey *survey, const uint16_t *cpu_nodes, size_t cpu_count)
{
    struct nt_machine *machine = nt_alloc(1, sizeof *machine);
    machine->survey = survey;
    list_cpus(machine, cpu_nodes, cpu_count);
    list_nodes(machine);
    NT_VEC_EACH (node, &machine->nodes) {
        node->package = node_package(machine, node);
        node->memory = memory_name(machine, node);
    }
    for (uint32_t cpu = 0; cpu < machine->cpus.count; cpu++)
        machine->cpus.items[cpu].local = local_node(machine, cpu);
    return machine;
}

struct nt_machine *nt_machine_create(const char *xml, const uint16_t *cpu_nodes, size_t cpu_count,
                                     struct nt_error *error)
{
    struct nt_survey *survey = *xml ? nt_survey_take(NT_SURVEY_XML_TEXT, xml) : nt_alloc(1, sizeof *survey);
    if (!survey) {
        nt_error_set(error, "hwloc cannot read the topology: it is damaged, or from a later major release");
        return NULL;
    }
    return classify(survey, cpu_nodes, cpu_count);
}

static struct nt_survey *survey_file(const char *path, struct nt_error *error)
{
    if (access(path, R_OK) != 0) {
        nt_error_set(error, "cannot read the machine %s: %s; `lstopo FILE.xml` writes such a file", path,
                     strerror(errno));
        return NULL;
    }
    struct nt_survey *survey = nt_survey_take(NT_SURVEY_XML_FILE, path);
    if (!survey)
        nt_error_set(error,
                     "%s is not a topology that hwloc can read; write one with `lstopo FILE.xml` (with "
                     "hwloc 3, add `--export-xml-flags v2`)",
                     path);
    return survey;
}

static struct nt_survey *survey_synthetic(const char *description, struct nt_error *error)
{
    struct nt_survey *survey = nt_survey_take(NT_SURVEY_SYNTHETIC, description);
    if (!survey)
        nt_error_set(error,
                     "the machine '%.700s' is neither a file nor an hwloc synthetic topology of a possible "
                     "size, such as 'package:2 numa:4 core:8 pu:2'",
                     description);
    return survey;
}

struct nt_machine *nt_machine_load(const char *description, struct nt_error *error)
{
    const bool is_file =
        access(description, F_OK) == 0 || strchr(description, '/') || nt_text_ends_with(description, ".xml");
    struct nt_survey *survey =
        is_file ? survey_file(description, error) : survey_synthetic(description, error);
    return survey ? classify(survey, NULL, 0) : NULL;
}

void nt_machine_destroy(struct nt_machine *machine)
{
    if (!machine)
        return;
    nt_free(machine->survey);
    NT_VEC_FREE(&machine->cpus);
    NT_VEC_FREE(&machine->nodes);
    NT_VEC_FREE(&machine->by_number);
    nt_free(machine);
}

const struct nt_node *nt_machine_nodes(const struct nt_machine *machine, size_t *count)
{
    *count = machine->nodes.count;
    return machine->nodes.items;
}

size_t nt_machine_cpu_count(const struct nt_machine *machine)
{
    return machine->cpus.count;
}

const struct nt_node *nt_machine_find_node(const struct nt_machine *machine, uint16_t node)
{
    const int index = indexes_of(machine, node).node;
    return index == ABSENT ? NULL : &machine->nodes.items[index];
}

uint16_t nt_machine_cpu_node(const struct nt_machine *machine, uint32_t cpu)
{
    return cpu < machine->cpus.count ? machine->cpus.items[cpu].node : NT_NO_NODE;
}

uint16_t nt_machine_local_node(const struct nt_machine *machine, uint32_t cpu)
{
    return cpu < machine->cpus.count ? machine->cpus.items[cpu].local : NT_NO_NODE;
}

int nt_machine_cpu_core(const struct nt_machine *machine, uint32_t cpu)
{
    return cpu < machine->survey->cpu_count ? nt_survey_cores(machine->survey)[cpu] : ABSENT;
}

enum nt_locality nt_machine_locality(const struct nt_machine *machine, uint32_t cpu, uint16_t node)
{
    const struct nt_node *memory = nt_machine_find_node(machine, node);
    if (!memory || cpu >= machine->cpus.count)
        return NT_LOCALITY_UNKNOWN;
    const struct cpu *place = &machine->cpus.items[cpu];
    if (node == place->local || node == place->node)
        return NT_LOCALITY_LOCAL;
    if (place->local == NT_NO_NODE)
        return NT_LOCALITY_UNKNOWN;
    return !memory->has_cpus && is_attached(machine, cpu, node) ? NT_LOCALITY_NEAR : NT_LOCALITY_REMOTE;
}

bool nt_machine_leaves_package(const struct nt_machine *machine, uint32_t cpu, uint16_t node)
{
    const struct nt_node *memory = nt_machine_find_node(machine, node);
    const int package = cpu_package(machine, cpu);
    return memory && memory->package != ABSENT && package != ABSENT && memory->package != package;
}

unsigned nt_machine_distance(const struct nt_machine *machine, uint16_t from, uint16_t to)
{
    const int row = indexes_of(machine, from).surveyed, column = indexes_of(machine, to).surveyed;
    return row == ABSENT || column == ABSENT ? 0 : nt_survey_distances(machine->survey, (size_t)row)[column];
}
