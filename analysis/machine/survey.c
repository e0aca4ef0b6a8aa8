/* The only user of hwloc, and only in an isolated child: on damaged input hwloc prints, aborts or hangs, and
 * its switches are environment variables. */
#include "machine/survey.h"

#include "base/memory.h"
#include "base/text.h"
#include "machine/isolation.h"
#include "machine/machine.h"

#include <hwloc.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#if HWLOC_API_VERSION < 0x20000
#error "numatrace needs hwloc 2.0 or later"
#elif HWLOC_API_VERSION < 0x20100
#define HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM
#endif

/** Far past what Linux can be built for: a topology that needs larger tables is damaged. */
#define MOST_TABLE_CELLS ((size_t)1 << 26)

/** Machines with thousands of CPUs take a second or two. */
enum {
    CPU_SECONDS = 15
};

struct request {
    enum nt_survey_source source;
    const char *text;
};

static hwloc_topology_t new_topology(bool with_plugins)
{
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
    if (!with_plugins) {
        /* They load GPU and X11 libraries, which takes longer than all the rest. */
        setenv("HWLOC_PLUGINS_PATH", "", 1);
        /* Where it is built in, some releases of libxml2 reject the final NUL of a buffer. */
        setenv("HWLOC_LIBXML_IMPORT", "0", 1);
    }
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    /* A node without memory counts as disallowed, as does all that a batch system keeps from the job. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    return topology;
}

/** hwloc's x86 component would bind itself to each CPU in turn. */
static void forbid_binding(hwloc_topology_t topology)
{
#if HWLOC_API_VERSION >= 0x20100
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#else
    (void)topology;
    setenv("HWLOC_COMPONENTS", "-x86", 1);
#endif
}

static void *export_host(const void *unused, size_t *size)
{
    (void)unused;
    setenv("HWLOC_KEEP_NVIDIA_GPU_NUMA_NODES", "1", 1);
    hwloc_topology_t topology = new_topology(false);
    if (!topology)
        return NULL;
    forbid_binding(topology);
    /* Far smaller. L3 stays: a node may hang from it, and would then pass for its whole package's. */
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_L1CACHE, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_L2CACHE, HWLOC_TYPE_FILTER_KEEP_NONE);
    char *xml;
    int length;
    if (hwloc_topology_load(topology) != 0 ||
        hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0) != 0)
        return NULL;
    *size = strlen(xml) + 1;
    return xml;
}

char *nt_machine_describe_host(struct nt_error *error)
{
    char *xml = nt_run_isolated(export_host, NULL, NULL);
    if (!xml)
        nt_error_set(error, "hwloc cannot describe this host; `lstopo` may tell why");
    return xml;
}

static hwloc_topology_t load_topology(const struct request *request)
{
    /* Without its plugin for libxml2, hwloc reads only XML that nobody has edited. */
    hwloc_topology_t topology = new_topology(request->source == NT_SURVEY_XML_FILE);
    const size_t size = strlen(request->text) + 1;
    if (!topology || size > INT_MAX)
        return NULL;
    int refused;
    if (request->source == NT_SURVEY_XML_TEXT)
        refused = hwloc_topology_set_xmlbuffer(topology, request->text, (int)size);
    else if (request->source == NT_SURVEY_XML_FILE)
        refused = hwloc_topology_set_xml(topology, request->text);
    else
        refused = hwloc_topology_set_synthetic(topology, request->text);
    return refused || hwloc_topology_load(topology) != 0 ? NULL : topology;
}

static enum nt_memory_kind memory_kind(hwloc_obj_t node)
{
    static const struct {
        const char *prefix;
        enum nt_memory_kind kind;
    } subtypes[] = {
        {"DRAM", NT_MEMORY_DRAM},
        {"HBM", NT_MEMORY_HBM},
        {"MCDRAM", NT_MEMORY_HBM},
        {"NVM", NT_MEMORY_NVM},
        {"CXL", NT_MEMORY_CXL},
        {"GPU", NT_MEMORY_GPU},
        {"SPM", NT_MEMORY_SPECIFIC_PURPOSE},
    };
    if (hwloc_obj_get_info_by_name(node, "CXLDevice"))
        return NT_MEMORY_CXL;
    const char *subtype = node->subtype ? node->subtype : hwloc_obj_get_info_by_name(node, "DAXType");
    for (size_t i = 0; subtype && i < NT_COUNT_OF(subtypes); i++)
        if (nt_text_starts_with(subtype, subtypes[i].prefix))
            return subtypes[i].kind;
    return NT_MEMORY_UNTOLD;
}

static uint64_t best_bandwidth(hwloc_topology_t topology, hwloc_obj_t node)
{
#if HWLOC_API_VERSION >= 0x20300
    struct hwloc_location initiator;
    hwloc_uint64_t value;
    if (hwloc_memattr_get_best_initiator(topology, HWLOC_MEMATTR_ID_BANDWIDTH, node, 0, &initiator, &value) ==
        0)
        return value;
#else
    (void)topology;
    (void)node;
#endif
    return 0;
}

static bool survey_nodes(hwloc_topology_t topology, struct nt_survey *survey)
{
    for (unsigned index = 0; index < survey->node_count; index++) {
        hwloc_obj_t node = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, index);
        if (node->os_index >= NT_NO_NODE)
            return false;
        survey->nodes[index] = (struct nt_surveyed_node){
            .number = (uint16_t)node->os_index,
            .kind = (uint16_t)memory_kind(node),
            .cpu_count = (uint32_t)hwloc_bitmap_weight(node->cpuset),
            .bytes = node->attr->numanode.local_memory,
            .bandwidth = best_bandwidth(topology, node),
        };
        for (unsigned cpu = 0; cpu < survey->cpu_count; cpu++)
            nt_survey_attached(survey, index)[cpu] = hwloc_bitmap_isset(node->cpuset, cpu);
    }
    return true;
}

static void survey_packages(hwloc_topology_t topology, struct nt_survey *survey)
{
    int32_t *packages = nt_survey_packages(survey);
    for (size_t cpu = 0; cpu < survey->cpu_count; cpu++)
        packages[cpu] = -1;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        const struct hwloc_obj *package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, cpu);
        if (package && cpu->os_index < survey->cpu_count)
            packages[cpu->os_index] =
                (int32_t)(package->os_index <= INT32_MAX ? package->os_index : package->logical_index);
    }
}

/** A CPU that the topology puts in no core counts as one. */
static void survey_cores(hwloc_topology_t topology, struct nt_survey *survey)
{
    int32_t *cores = nt_survey_cores(survey), count = 0;
    for (size_t cpu = 0; cpu < survey->cpu_count; cpu++)
        cores[cpu] = -1;
    const struct hwloc_obj *previous = NULL;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        const struct hwloc_obj *core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
        if (cpu->os_index >= survey->cpu_count)
            continue;
        count += !core || core != previous;
        cores[cpu->os_index] = count - 1;
        previous = core;
    }
}

static void survey_distances(hwloc_topology_t topology, struct nt_survey *survey)
{
    struct hwloc_distances_s *matrix;
    unsigned count = 1;
    if (hwloc_distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &count, &matrix,
                                    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) != 0 ||
        count == 0)
        return;
    for (size_t from = 0; from < matrix->nbobjs; from++) {
        uint32_t *row = nt_survey_distances(survey, matrix->objs[from]->logical_index);
        for (size_t to = 0; to < matrix->nbobjs; to++)
            row[matrix->objs[to]->logical_index] = (uint32_t)matrix->values[from * matrix->nbobjs + to];
    }
}

static void *take_survey(const void *request, size_t *size)
{
    hwloc_topology_t topology = load_topology(request);
    if (!topology)
        return NULL;
    const size_t nodes = (size_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
    const size_t cpus = (size_t)hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology)) + 1;
    if (nodes == 0 || nodes >= NT_NO_NODE || nodes * (nodes + cpus) > MOST_TABLE_CELLS)
        return NULL;
    *size = sizeof(struct nt_survey) + 2 * cpus * sizeof(int32_t) +
            nodes * (sizeof(struct nt_surveyed_node) + nodes * sizeof(uint32_t) + cpus * sizeof(bool));
    struct nt_survey *survey = nt_alloc(*size, 1);
    survey->node_count = nodes;
    survey->cpu_count = cpus;
    survey_packages(topology, survey);
    survey_cores(topology, survey);
    survey_distances(topology, survey);
    return survey_nodes(topology, survey) ? survey : NULL;
}

struct nt_survey *nt_survey_take(enum nt_survey_source source, const char *text)
{
    return nt_run_isolated(take_survey, &(struct request){source, text}, NULL);
}
