#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "machine/machine.h"
#include "support/unit.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct nt_machine *load(const char *description)
{
    struct nt_machine *machine = nt_machine_load(description, NULL);
    NT_REQUIRE(machine != NULL);
    return machine;
}

/** NULL if the test is skipped. */
static struct nt_machine *load_recorded(const char *name)
{
    const char *path = nt_test_data(name);
    return path ? load(path) : NULL;
}

static void check_text(const char *found, const char *expected)
{
    if (strcmp(found, expected) != 0)
        printf("\nexpected \"%s\"\n   found \"%s\"\n", expected, found);
    CU_ASSERT_STRING_EQUAL(found, expected);
}

/** Each node as NUMBER:KIND, with "+" if it has memory only, and "-" if it has CPUs only. */
static void check_nodes(const struct nt_machine *machine, const char *expected)
{
    char found[1000] = "", *end = found;
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    for (const struct nt_node *node = nodes; node < nodes + count; node++)
        end += sprintf(end, "%s%u:%s%s%s", node == nodes ? "" : " ", node->number, node->memory,
                       node->has_cpus ? "" : "+", node->has_memory ? "" : "-");
    check_text(found, expected);
}

/** A letter for each node: Local, Near, Remote or Unknown from @p cpu; X for remote in another package. */
static void check_view(const struct nt_machine *machine, uint32_t cpu, const char *expected)
{
    char found[100] = "";
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    for (size_t i = 0; i < count; i++) {
        const enum nt_locality locality = nt_machine_locality(machine, cpu, nodes[i].number);
        const char *letters = nt_machine_leaves_package(machine, cpu, nodes[i].number) ? "lnXu" : "LNRU";
        found[i] = letters[locality];
    }
    check_text(found, expected);
}

static void knights_landing_has_near_mcdram(void)
{
    struct nt_machine *machine = load_recorded("topologies/knl-snc4-flat-hwloc1.xml");
    if (!machine)
        return;
    check_nodes(machine, "0:DRAM 1:DRAM 2:DRAM 3:DRAM 4:HBM+ 5:HBM+ 6:HBM+ 7:HBM+");
    CU_ASSERT_EQUAL(nt_machine_cpu_count(machine), 272);
    check_view(machine, 0, "LRRRNRRR");
    check_view(machine, 271, "RRRLRRRN");
    CU_ASSERT_EQUAL(nt_machine_distance(machine, 0, 4), 0);
    nt_machine_destroy(machine);
}

static void epyc_nodes_share_a_package(void)
{
    struct nt_machine *machine = load_recorded("topologies/eas-tioga.xml");
    if (!machine)
        return;
    check_nodes(machine, "0:DRAM 1:DRAM 2:DRAM 3:DRAM");
    check_view(machine, 16, "RLRR");
    check_view(machine, 127, "RRRL");
    CU_ASSERT_EQUAL(nt_machine_distance(machine, 0, 3), 12);
    nt_machine_destroy(machine);
}

static void a_machine_of_384_cpus(void)
{
    struct nt_machine *machine = load_recorded("topologies/192em64t-24n8c2t.xml");
    if (!machine)
        return;
    for (uint32_t cpu = 0; cpu < 384; cpu++)
        CU_ASSERT_EQUAL(nt_machine_cpu_node(machine, cpu), cpu % 192 / 8);
    check_view(machine, 383, "XXXXXXXXXXXXXXXXXXXXXXXL");
    CU_ASSERT_EQUAL(nt_machine_distance(machine, 0, 1), 50);
    CU_ASSERT_EQUAL(nt_machine_distance(machine, 0, 10), 79);
    nt_machine_destroy(machine);
}

static void memory_side_caches_are_no_nodes(void)
{
    struct nt_machine *machine = load_recorded("topologies/memorysidecaches.xml");
    if (!machine)
        return;
    check_nodes(machine, "0:DRAM 1:DRAM 2:DRAM 3:DRAM");
    check_view(machine, 0, "LXRX");
    check_view(machine, 1, "XLXR");
    CU_ASSERT_EQUAL(nt_machine_distance(machine, 0, 1), 21);
    CU_ASSERT_EQUAL(nt_machine_distance(machine, 0, 2), 11);
    nt_machine_destroy(machine);
}

static void gpu_memory_is_near_its_package(void)
{
    struct nt_machine *machine = load_recorded("topologies/power9-gpu-memory-nodes.xml");
    if (!machine)
        return;
    check_nodes(machine, "0:DRAM 8:DRAM 250:GPU+ 251:GPU+ 252:GPU+ 253:GPU+ 254:GPU+ 255:GPU+");
    check_view(machine, 0, "LXXXXNNN");
    check_view(machine, 103, "XLNNNXXX");
    check_view(machine, 50, "UUUUUUUU");
    nt_machine_destroy(machine);
}

static void node_numbers_may_be_sparse(void)
{
    struct nt_machine *machine = load_recorded("topologies/amd-sparse-node-numbers.xml");
    if (!machine)
        return;
    check_nodes(machine, "0:DRAM 1:DRAM 2:DRAM 33:DRAM 34:DRAM 45:DRAM 72:DRAM 73:DRAM");
    check_view(machine, 18, "XXRLXXXX");
    CU_ASSERT_EQUAL(nt_machine_distance(machine, 33, 72), 22);
    CU_ASSERT_PTR_NULL(nt_machine_find_node(machine, 3));
    CU_ASSERT_EQUAL(nt_machine_locality(machine, 0, 3), NT_LOCALITY_UNKNOWN);
    nt_machine_destroy(machine);
}

static void cpus_without_dram_own_their_hbm(void)
{
    struct nt_machine *machine = load_recorded("topologies/qemu-dram-hbm-nvm.xml");
    if (!machine)
        return;
    check_nodes(machine, "0:DRAM 1:DRAM 2:HBM 4:HBM+ 6:NVM+ 8:NVM+ 9:NVM+");
    check_view(machine, 0, "LRRRRNR");
    check_view(machine, 2, "RLRNNRR");
    check_view(machine, 4, "RRLRRRN");
    nt_machine_destroy(machine);
}

static void xeon_max_without_kinds(void)
{
    struct nt_machine *machine =
        load("package:2 group:4 [numa(memory=64GB)] [numa(memory=16GB)] core:14 pu:2");
    CU_ASSERT_EQUAL(nt_machine_cpu_count(machine), 224);
    check_view(machine, 0, "LNRRRRRRXXXXXXXX");
    check_view(machine, 223, "XXXXXXXXRRRRRRLN");
    const struct nt_node *small = nt_machine_find_node(machine, 15);
    NT_REQUIRE(small != NULL);
    CU_ASSERT(!small->has_cpus && small->package == 1);
    check_text(small->memory, "unknown");
    nt_machine_destroy(machine);
}

/** Builds a topology in which each group has one CPU, as the kernel would number them. */
struct sketch {
    char xml[20000];
    size_t length;
};

#define APPEND(sketch, ...) \
    ((sketch)->length += (size_t)sprintf((sketch)->xml + (sketch)->length, __VA_ARGS__))

static void open_object(struct sketch *sketch, const char *type, unsigned number, unsigned cpus,
                        unsigned nodes, const char *more)
{
    APPEND(sketch,
           "<object type=\"%s\" os_index=\"%u\" cpuset=\"0x%x\" complete_cpuset=\"0x%x\" nodeset=\"0x%x\" "
           "complete_nodeset=\"0x%x\"%s>\n",
           type, number, cpus, cpus, nodes, nodes, more);
}

static void begin_machine(struct sketch *sketch, unsigned cpus, unsigned nodes)
{
    APPEND(sketch, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n");
    char allowed[100];
    sprintf(allowed, " allowed_cpuset=\"0x%x\" allowed_nodeset=\"0x%x\"", cpus, nodes);
    open_object(sketch, "Machine", 0, cpus, nodes, allowed);
}

/** Two sockets in SNC4 mode: nodes 0 to 7 are DDR, and 8 to 15 HBM. */
static void sketch_xeon_max(struct sketch *sketch)
{
    begin_machine(sketch, 0xff, 0xffff);
    for (unsigned cpu = 0; cpu < 8; cpu++) {
        if (cpu % 4 == 0)
            open_object(sketch, "Package", cpu / 4, 0xfU << cpu, 0xf0fU << cpu, "");
        open_object(sketch, "Group", cpu, 1U << cpu, 0x101U << cpu, "");
        open_object(sketch, "NUMANode", cpu, 1U << cpu, 1U << cpu, " local_memory=\"68719476736\"/");
        open_object(sketch, "NUMANode", cpu + 8, 1U << cpu, 0x100U << cpu,
                    " subtype=\"HBM\" local_memory=\"17179869184\"/");
        open_object(sketch, "PU", cpu, 1U << cpu, 0x101U << cpu, "/");
        APPEND(sketch, "</object>\n%s", cpu % 4 == 3 ? "</object>\n" : "");
    }
    APPEND(sketch, "</object>\n</topology>\n");
}

static struct nt_machine *create(const char *xml, const uint16_t *cpu_nodes, size_t cpu_count)
{
    struct nt_machine *machine = nt_machine_create(xml, cpu_nodes, cpu_count, NULL);
    NT_REQUIRE(machine != NULL);
    return machine;
}

static void xeon_max_with_and_without_the_kernels_word(void)
{
    struct sketch sketch = {0};
    sketch_xeon_max(&sketch);
    static const uint16_t cpu_nodes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    for (size_t told = 0; told <= 8; told += 8) {
        struct nt_machine *machine = create(sketch.xml, cpu_nodes, told);
        check_nodes(machine, "0:DRAM 1:DRAM 2:DRAM 3:DRAM 4:DRAM 5:DRAM 6:DRAM 7:DRAM "
                             "8:HBM+ 9:HBM+ 10:HBM+ 11:HBM+ 12:HBM+ 13:HBM+ 14:HBM+ 15:HBM+");
        check_view(machine, 1, "RLRRXXXXRNRRXXXX");
        check_view(machine, 7, "XXXXRRRLXXXXRRRN");
        nt_machine_destroy(machine);
    }
}

static void the_kernels_word_wins(void)
{
    struct sketch sketch = {0};
    sketch_xeon_max(&sketch);
    struct nt_machine *machine = create(sketch.xml, (uint16_t[]){8, NT_NO_NODE}, 2);
    check_view(machine, 0, "NRRRXXXXLRRRXXXX");
    check_view(machine, 1, "RLRRXXXXRNRRXXXX");
    nt_machine_destroy(machine);
}

/** Three packages of one CPU each, of which the last has no memory and is nearest to node 1. */
static void sketch_memoryless(struct sketch *sketch)
{
    begin_machine(sketch, 0x7, 0x7);
    for (unsigned cpu = 0; cpu < 3; cpu++) {
        open_object(sketch, "Package", cpu, 1U << cpu, 1U << cpu, "");
        open_object(sketch, "NUMANode", cpu, 1U << cpu, 1U << cpu, cpu < 2 ? " local_memory=\"4096\"/" : "/");
        open_object(sketch, "PU", cpu, 1U << cpu, 1U << cpu, "/");
        APPEND(sketch, "</object>\n");
    }
    APPEND(sketch, "</object>\n<distances2 type=\"NUMANode\" nbobjs=\"3\" kind=\"5\" indexing=\"os\">\n"
                   "<indexes length=\"6\">0 1 2 </indexes>\n"
                   "<u64values length=\"27\">10 21 25 21 10 12 25 12 10 </u64values>\n"
                   "</distances2>\n</topology>\n");
}

static void cpus_without_memory_use_their_nearest(void)
{
    struct sketch sketch = {0};
    sketch_memoryless(&sketch);
    struct nt_machine *machine = create(sketch.xml, NULL, 0);
    check_nodes(machine, "0:DRAM 1:DRAM 2:unknown-");
    CU_ASSERT_EQUAL(nt_machine_cpu_node(machine, 2), 2);
    check_view(machine, 2, "XlL");
    nt_machine_destroy(machine);
}

static void a_node_that_the_topology_omits_has_no_memory(void)
{
    struct sketch sketch = {0};
    sketch_xeon_max(&sketch);
    struct nt_machine *machine = create(sketch.xml, (uint16_t[]){0, 20}, 2);
    const struct nt_node *node = nt_machine_find_node(machine, 20);
    CU_ASSERT(node && node->has_cpus && !node->has_memory && node->package == 0);
    CU_ASSERT_EQUAL(nt_machine_locality(machine, 1, 1), NT_LOCALITY_LOCAL);
    CU_ASSERT_EQUAL(nt_machine_locality(machine, 1, 0), NT_LOCALITY_REMOTE);
    nt_machine_destroy(machine);
}

static void without_a_topology_little_is_known(void)
{
    struct nt_machine *machine = create("", (uint16_t[]){0, 5, NT_NO_NODE}, 3);
    check_nodes(machine, "0:unknown 5:unknown");
    check_view(machine, 1, "RL");
    check_view(machine, 2, "UU");
    check_view(machine, NT_NO_CPU, "UU");
    CU_ASSERT_EQUAL(nt_machine_locality(machine, 0, NT_NO_NODE), NT_LOCALITY_UNKNOWN);
    CU_ASSERT_EQUAL(nt_machine_distance(machine, 0, 5), 0);
    nt_machine_destroy(machine);

    machine = create("", NULL, 0);
    CU_ASSERT_EQUAL(nt_machine_cpu_node(machine, 0), NT_NO_NODE);
    nt_machine_destroy(machine);
}

static void the_host_is_described_beyond_our_binding(void)
{
    cpu_set_t before, one, after;
    NT_REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    NT_REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    char *xml = nt_machine_describe_host(NULL);
    CU_ASSERT(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&one, &after));
    sched_setaffinity(0, sizeof before, &before);

    NT_REQUIRE(xml != NULL);
    struct nt_machine *machine = create(xml, NULL, 0);
    for (uint32_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &before))
            CU_ASSERT_NOT_EQUAL(nt_machine_cpu_node(machine, cpu), NT_NO_NODE);
    nt_machine_destroy(machine);
    nt_free(xml);
}

static void damaged_xml_neither_crashes_nor_prints(void)
{
    char *log = nt_text_format("%s/stderr", nt_test_directory());
    const int saved = dup(STDERR_FILENO), fd = open(log, O_WRONLY | O_CREAT, 0600);
    NT_REQUIRE(dup2(fd, STDERR_FILENO) >= 0);
    unsigned refused = 0;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        struct sketch sketch = {0};
        sketch_memoryless(&sketch);
        static const char damage[] = "0379f\"<>/";
        for (uint64_t i = 0; i <= seed % 3; i++)
            sketch.xml[nt_hash_add(seed, i) % sketch.length] = damage[(seed + i) % sizeof damage];
        struct nt_machine *machine = nt_machine_create(sketch.xml, NULL, 0, NULL);
        refused += !machine;
        nt_machine_destroy(machine);
    }
    dup2(saved, STDERR_FILENO);
    struct stat status;
    CU_ASSERT(fstat(fd, &status) == 0 && status.st_size == 0);
    CU_ASSERT(refused > 0);
    close(fd);
    close(saved);
    nt_free(log);
}

static void a_bad_description_names_the_cure(void)
{
    struct nt_error error;
    CU_ASSERT(!nt_machine_load("missing.xml", &error) && strstr(error.message, "No such file"));
    CU_ASSERT(!nt_machine_load("/dev/null", &error) && strstr(error.message, "lstopo"));
    CU_ASSERT(!nt_machine_load("sockets:two", &error) && strstr(error.message, "such as"));
    CU_ASSERT(!nt_machine_load("", &error) && strstr(error.message, "such as"));
}

NT_TEST_MAIN(NT_TEST(knights_landing_has_near_mcdram), NT_TEST(epyc_nodes_share_a_package),
             NT_TEST(a_machine_of_384_cpus), NT_TEST(memory_side_caches_are_no_nodes),
             NT_TEST(gpu_memory_is_near_its_package), NT_TEST(node_numbers_may_be_sparse),
             NT_TEST(cpus_without_dram_own_their_hbm), NT_TEST(xeon_max_without_kinds),
             NT_TEST(xeon_max_with_and_without_the_kernels_word), NT_TEST(the_kernels_word_wins),
             NT_TEST(cpus_without_memory_use_their_nearest),
             NT_TEST(a_node_that_the_topology_omits_has_no_memory),
             NT_TEST(without_a_topology_little_is_known), NT_TEST(the_host_is_described_beyond_our_binding),
             NT_TEST(damaged_xml_neither_crashes_nor_prints), NT_TEST(a_bad_description_names_the_cure))
