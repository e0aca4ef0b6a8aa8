#include "import/topology.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WORD_BITS = 32
};

struct cpu {
    uint16_t number, node, package;
    uint16_t outer, inner; /**< Of node and package, the one that holds the other comes first. */
};

typedef NT_VEC(struct cpu) cpu_list;

/** A set of CPUs or nodes. */
struct bitmap {
    uint32_t words[NT_PERF_MOST_CPUS / WORD_BITS];
    size_t used;
};

static void add_bit(struct bitmap *set, size_t bit)
{
    set->words[bit / WORD_BITS] |= 1U << bit % WORD_BITS;
    set->used = NT_MAX(set->used, bit / WORD_BITS + 1);
}

static void write_bitmap(FILE *out, const char *prefix, const char *name, const struct bitmap *set)
{
    fprintf(out, " %s%s=\"", prefix, name);
    for (size_t word = set->used; word-- > 0;) {
        if (set->words[word] || word == 0)
            fprintf(out, "0x%08" PRIx32, set->words[word]);
        fputc(word ? ',' : '"', out);
    }
}

/** Starts the tag of an object that holds the CPUs from @p first to before @p end. */
static void start_object(FILE *out, const char *type, unsigned number, const struct cpu *first,
                         const struct cpu *end)
{
    static const char *const prefixes[] = {"", "complete_", "allowed_"};
    struct bitmap cpus = {0}, nodes = {0};
    for (const struct cpu *cpu = first; cpu < end; cpu++) {
        add_bit(&cpus, cpu->number);
        add_bit(&nodes, cpu->node);
    }
    fprintf(out, "<object type=\"%s\" os_index=\"%u\"", type, number);
    for (size_t i = 0; i < (strcmp(type, "Machine") == 0 ? 3 : 2); i++) {
        write_bitmap(out, prefixes[i], "cpuset", &cpus);
        write_bitmap(out, prefixes[i], "nodeset", &nodes);
    }
}

static void open_holder(FILE *out, const struct nt_recording *recording, bool is_node,
                        const struct cpu *first, const struct cpu *end)
{
    const bool is_package = !is_node && first->package != NT_NO_NODE;
    start_object(out, is_package ? "Package" : "Group", is_package ? first->package : first->node, first,
                 end);
    fputs(">\n", out);
    if (is_node) {
        start_object(out, "NUMANode", first->node, first, end);
        fprintf(out, " local_memory=\"%" PRIu64 "\"/>\n", *nt_map_find(&recording->node_bytes, first->node));
    }
}

static const struct cpu *end_of_holder(const struct cpu *first, const struct cpu *end, bool inner)
{
    const struct cpu *cpu = first;
    while (cpu < end && cpu->outer == first->outer && (!inner || cpu->inner == first->inner))
        cpu++;
    return cpu;
}

static void write_holders(FILE *out, const struct nt_recording *recording, const struct cpu *cpu,
                          const struct cpu *end, bool nodes_outside)
{
    while (cpu < end) {
        const struct cpu *outer_end = end_of_holder(cpu, end, false);
        open_holder(out, recording, nodes_outside, cpu, outer_end);
        while (cpu < outer_end) {
            const struct cpu *inner_end = end_of_holder(cpu, end, true);
            open_holder(out, recording, !nodes_outside, cpu, inner_end);
            for (; cpu < inner_end; cpu++) {
                start_object(out, "PU", cpu->number, cpu, cpu + 1);
                fputs("/>\n", out);
            }
            fputs("</object>\n", out);
        }
        fputs("</object>\n", out);
    }
}

static bool has_node_across_packages(const cpu_list *cpus)
{
    struct nt_map packages = {0};
    bool across = false;
    NT_VEC_EACH (cpu, cpus) {
        uint64_t *package = nt_map_insert(&packages, cpu->node);
        across |= cpu->package == NT_NO_NODE || (*package && *package != cpu->package + 1U);
        *package = cpu->package + 1U;
    }
    nt_map_free(&packages);
    return across;
}

static int compare_cpus(const void *left, const void *right)
{
    const struct cpu *a = left, *b = right;
    if (a->outer != b->outer)
        return NT_COMPARE(a->outer, b->outer);
    return a->inner != b->inner ? NT_COMPARE(a->inner, b->inner) : NT_COMPARE(a->number, b->number);
}

static void write_machine(FILE *out, const struct nt_recording *recording, cpu_list *cpus)
{
    const bool nodes_outside = has_node_across_packages(cpus);
    NT_VEC_EACH (cpu, cpus) {
        cpu->outer = nodes_outside ? cpu->node : cpu->package;
        cpu->inner = nodes_outside ? cpu->package : cpu->node;
    }
    qsort(cpus->items, cpus->count, sizeof *cpus->items, compare_cpus);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n", out);
    start_object(out, "Machine", 0, cpus->items, cpus->items + cpus->count);
    fputs(">\n", out);
    write_holders(out, recording, cpus->items, cpus->items + cpus->count, nodes_outside);
    fputs("</object>\n</topology>\n", out);
}

char *nt_recording_topology(const struct nt_recording *recording)
{
    const nt_by_cpu *nodes = &recording->cpu_nodes, *packages = &recording->cpu_packages;
    cpu_list cpus = {0};
    for (size_t cpu = 0; cpu < nodes->count; cpu++)
        if (nodes->items[cpu] != NT_NO_NODE)
            *NT_VEC_PUSH(&cpus) =
                (struct cpu){.number = (uint16_t)cpu,
                             .node = nodes->items[cpu],
                             .package = cpu < packages->count ? packages->items[cpu] : NT_NO_NODE};
    char *written = NULL, *xml = NULL;
    size_t size;
    FILE *out = cpus.count > 0 ? open_memstream(&written, &size) : NULL;
    if (out) {
        write_machine(out, recording, &cpus);
        xml = fclose(out) == 0 ? nt_text_copy(written) : NULL;
    }
    free(written);
    NT_VEC_FREE(&cpus);
    return xml;
}
