/* The order of the definitions is Score-P's, but each string comes just before its first use. */
#include "archive/definitions.h"

#include "archive/definer.h"
#include "archive/sample_metric.h"
#include "base/clock.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "machine/machine.h"

enum {
    ROOT_NODE = 0,
    LONGEST_NAME = 4000,
    MOST_STAND_INS = 64, /* Each takes two files. */
};

OTF2_StringRef nt_define_string(struct nt_definer *definer, const char *text)
{
    if (!*text)
        return NT_EMPTY_STRING;
    /* A template's name can be longer than a definition may be. */
    char *shortened = nt_text_format("%.*s", LONGEST_NAME, text);
    char *valid = nt_text_to_utf8(shortened);
    const size_t known = definer->strings.keys.count;
    const uint32_t id = nt_interner_add_text(&definer->strings, valid);
    if (id > known)
        NT_DEFINE(definer, String, definer->catalog_strings + id, valid);
    nt_free(valid);
    nt_free(shortened);
    return definer->catalog_strings + id;
}

static OTF2_StringRef catalog_string(struct nt_definer *definer, nt_string text)
{
    return nt_define_string(definer, nt_catalog_text(definer->catalog, text));
}

/** Releases @p text. */
static OTF2_StringRef made_string(struct nt_definer *definer, char *text)
{
    const OTF2_StringRef id = nt_define_string(definer, text);
    nt_free(text);
    return id;
}

static void define_catalog(struct nt_definer *definer)
{
    struct nt_table_text text = {0};
    nt_tables_write(nt_catalog_tables, definer->catalog, &definer->catalog->strings, &text);
    NT_DEFINE(definer, String, NT_EMPTY_STRING, "");
    for (size_t done = 0; done < text.bytes.count;) {
        char *piece = nt_otf2_next_piece(&text, &done);
        NT_DEFINE(definer, String, ++definer->catalog_strings, piece);
        nt_free(piece);
    }
    NT_VEC_FREE(&text.bytes);
}

static OTF2_SystemTreeNodeRef define_tree_node(struct nt_definer *definer, OTF2_StringRef name,
                                               const char *class, OTF2_SystemTreeNodeRef parent,
                                               OTF2_SystemTreeDomain domain)
{
    const OTF2_SystemTreeNodeRef node = definer->tree_nodes++;
    NT_DEFINE(definer, SystemTreeNode, node, name, nt_define_string(definer, class), parent);
    NT_DEFINE(definer, SystemTreeNodeDomain, node, domain);
    return node;
}

static OTF2_SystemTreeNodeRef host_node(size_t host)
{
    return ROOT_NODE + 1 + (uint32_t)host;
}

static void define_numa_nodes(struct nt_definer *definer, const struct nt_machine *machine, size_t host)
{
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    for (size_t i = 0; i < count; i++) {
        const OTF2_StringRef name = made_string(definer, nt_text_format("NUMA node %u", nodes[i].number));
        const OTF2_SystemTreeNodeRef node =
            define_tree_node(definer, name, "NUMA node", host_node(host), OTF2_SYSTEM_TREE_DOMAIN_NUMA);
        NT_DEFINE(definer, SystemTreeNodeProperty, node, nt_define_string(definer, "memory"),
                  OTF2_TYPE_STRING,
                  (OTF2_AttributeValue){.stringRef = nt_define_string(definer, nodes[i].memory)});
    }
}

static void define_system_tree(struct nt_definer *definer)
{
    const struct nt_catalog *catalog = definer->catalog;
    define_tree_node(definer, nt_define_string(definer, "job"), "machine", OTF2_UNDEFINED_SYSTEM_TREE_NODE,
                     OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    NT_VEC_EACH (host, &catalog->hosts)
        define_tree_node(definer, catalog_string(definer, host->name), "node", ROOT_NODE,
                         OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    struct nt_map machines = {0}; /* Hosts are mostly alike, and a topology is slow to load. */
    for (size_t i = 0; i < catalog->hosts.count; i++) {
        const struct nt_host *host = &catalog->hosts.items[i];
        uint64_t *machine = nt_map_insert(&machines, (uint64_t)host->topology << 32 | host->cpu_nodes);
        if (*machine == 0)
            *machine = (uintptr_t)nt_catalog_machine(catalog, host);
        define_numa_nodes(definer, (const struct nt_machine *)(uintptr_t)*machine, i);
    }
    size_t cursor = 0;
    for (const struct nt_map_entry *entry; (entry = nt_map_next(&machines, &cursor));)
        nt_machine_destroy((struct nt_machine *)(uintptr_t)entry->value);
    nt_map_free(&machines);
}

/** One per rank, traced or not; one per auxiliary process; and last one for other jobs, if any are met. */
static uint32_t count_location_groups(const struct nt_catalog *catalog,
                                      const struct nt_communication *communication)
{
    const uint32_t past_last = catalog->processes.items[catalog->processes.count - 1].rank + 1;
    return NT_MAX(past_last, communication->ranks) + communication->has_outsiders;
}

/** The process with @p rank, or NULL. Ranks are asked for in rising order, with @p next at 0 at first. */
static const struct nt_process *next_process(const struct nt_catalog *catalog, uint32_t rank, size_t *next)
{
    const bool traced = *next < catalog->processes.count && catalog->processes.items[*next].rank == rank;
    return traced ? &catalog->processes.items[(*next)++] : NULL;
}

void nt_definitions_stand_ins(const struct nt_catalog *catalog, const struct nt_communication *communication,
                              nt_id_map *ranks)
{
    size_t next = 0;
    for (uint32_t rank = 0;
         rank < count_location_groups(catalog, communication) && ranks->count < MOST_STAND_INS; rank++)
        if (!next_process(catalog, rank, &next))
            NT_VEC_APPEND(ranks, rank);
}

static uint32_t stand_in_for(const struct nt_definer *definer, uint32_t untraced_rank)
{
    return NT_MIN(untraced_rank, definer->stand_ins.items[definer->stand_ins.count - 1]);
}

static OTF2_StringRef process_name(struct nt_definer *definer, const struct nt_process *process,
                                   uint32_t rank)
{
    if (!process && rank >= definer->communication->ranks)
        return nt_define_string(definer, "other jobs (not traced)");
    if (!process && stand_in_for(definer, rank) != rank)
        return NT_EMPTY_STRING;
    if (!process || !process->auxiliary)
        return made_string(definer, nt_text_format("rank %u%s", rank, process ? "" : " (not traced)"));
    const char *program = nt_path_base(nt_catalog_text(definer->catalog, process->program));
    return made_string(definer, nt_text_format("%s (pid %u)", program, process->pid));
}

static void define_location(struct nt_definer *definer, uint32_t rank, uint32_t thread_index, uint64_t events)
{
    NT_DEFINE(definer, Location, nt_location_id(rank, thread_index),
              made_string(definer, nt_text_format("thread %u", thread_index)), OTF2_LOCATION_TYPE_CPU_THREAD,
              events, rank);
}

static void define_locations(struct nt_definer *definer)
{
    const struct nt_catalog *catalog = definer->catalog;
    size_t next = 0;
    for (uint32_t rank = 0; rank < count_location_groups(catalog, definer->communication); rank++) {
        const struct nt_process *process = next_process(catalog, rank, &next);
        NT_DEFINE(definer, LocationGroup, rank, process_name(definer, process, rank),
                  OTF2_LOCATION_GROUP_TYPE_PROCESS, process ? host_node(process->host) : ROOT_NODE,
                  OTF2_UNDEFINED_LOCATION_GROUP);
    }
    NT_VEC_EACH (thread, &catalog->threads)
        define_location(definer, catalog->processes.items[thread->process].rank, thread->index,
                        thread->events);
    NT_VEC_EACH (rank, &definer->stand_ins)
        define_location(definer, *rank, 0, 0);
}

static OTF2_RegionRole region_role(uint32_t role)
{
    static const OTF2_RegionRole roles[] = {
        [NT_ROLE_USER] = OTF2_REGION_ROLE_CODE,
        [NT_ROLE_OMP_PARALLEL] = OTF2_REGION_ROLE_PARALLEL,
        [NT_ROLE_OMP_LOOP] = OTF2_REGION_ROLE_LOOP,
        [NT_ROLE_OMP_SECTIONS] = OTF2_REGION_ROLE_SECTIONS,
        [NT_ROLE_OMP_BARRIER] = OTF2_REGION_ROLE_BARRIER,
        [NT_ROLE_OMP_IMPLICIT_BARRIER] = OTF2_REGION_ROLE_IMPLICIT_BARRIER,
        [NT_ROLE_OMP_TASK_WAIT] = OTF2_REGION_ROLE_TASK_WAIT,
        [NT_ROLE_OMP_TASK] = OTF2_REGION_ROLE_TASK,
        [NT_ROLE_OMP_IDLE] = OTF2_REGION_ROLE_ARTIFICIAL,
        [NT_ROLE_MPI_OTHER] = OTF2_REGION_ROLE_FUNCTION,
        [NT_ROLE_MPI_POINT_TO_POINT] = OTF2_REGION_ROLE_POINT2POINT,
        [NT_ROLE_MPI_BARRIER] = OTF2_REGION_ROLE_BARRIER,
        [NT_ROLE_MPI_ONE_TO_ALL] = OTF2_REGION_ROLE_COLL_ONE2ALL,
        [NT_ROLE_MPI_ALL_TO_ONE] = OTF2_REGION_ROLE_COLL_ALL2ONE,
        [NT_ROLE_MPI_ALL_TO_ALL] = OTF2_REGION_ROLE_COLL_ALL2ALL,
        [NT_ROLE_MPI_OTHER_COLLECTIVE] = OTF2_REGION_ROLE_COLL_OTHER,
        [NT_ROLE_MPI_RMA] = OTF2_REGION_ROLE_RMA,
        [NT_ROLE_MPI_FILE] = OTF2_REGION_ROLE_FILE_IO,
    };
    return role < NT_COUNT_OF(roles) ? roles[role] : OTF2_REGION_ROLE_UNKNOWN;
}

static OTF2_Paradigm region_paradigm(uint32_t role)
{
    if (nt_role_is_mpi(role))
        return OTF2_PARADIGM_MPI;
    return nt_role_is_openmp(role) ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_USER;
}

static void define_regions(struct nt_definer *definer)
{
    const struct nt_catalog *catalog = definer->catalog;
    for (uint32_t row = 1; row < catalog->regions.count; row++) {
        const struct nt_region *region = &catalog->regions.items[row];
        const struct nt_place *place = &catalog->places.items[region->place];
        const OTF2_StringRef name = catalog_string(definer, region->name ? region->name : region->kind);
        const OTF2_StringRef kind = catalog_string(definer, region->kind);
        const OTF2_StringRef file = catalog_string(definer, place->file);
        NT_DEFINE(definer, Region, row - 1, name, name, kind, region_role(region->role),
                  region_paradigm(region->role), OTF2_REGION_FLAG_NONE, file, place->line, place->line);
    }
}

static OTF2_GroupRef define_group(struct nt_definer *definer, OTF2_GroupType type, OTF2_Paradigm paradigm,
                                  const uint64_t *members, size_t count)
{
    NT_DEFINE(definer, Group, definer->groups, NT_EMPTY_STRING, type, paradigm, OTF2_GROUP_FLAG_NONE,
              (uint32_t)count, members);
    return definer->groups++;
}

/** The lists that the members of communicators and teams are indexes into. */
static void define_location_lists(struct nt_definer *definer)
{
    const struct nt_catalog *catalog = definer->catalog;
    NT_VEC(uint64_t) locations = {0};
    size_t next = 0;
    for (uint32_t rank = 0; rank < definer->communication->ranks; rank++)
        NT_VEC_APPEND(
            &locations,
            nt_location_id(next_process(catalog, rank, &next) ? rank : stand_in_for(definer, rank), 0));
    if (definer->communication->has_outsiders)
        NT_VEC_APPEND(&locations, nt_location_id(stand_in_for(definer, UINT32_MAX), 0));
    define_group(definer, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, locations.items,
                 locations.count);
    locations.count = 0;
    NT_VEC_EACH (thread, &catalog->threads)
        NT_VEC_APPEND(&locations,
                      nt_location_id(catalog->processes.items[thread->process].rank, thread->index));
    define_group(definer, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP, locations.items,
                 locations.count);
    NT_VEC_FREE(&locations);
}

/** The group of a member list, which is defined at its first use. List 0 is MPI_COMM_SELF's. */
static OTF2_GroupRef list_group(struct nt_definer *definer, OTF2_Paradigm paradigm, uint32_t list)
{
    uint64_t *group = nt_map_insert(&definer->list_groups, (uint64_t)paradigm << 32 | list);
    if (*group == 0) {
        size_t count;
        const uint32_t *narrow = nt_communication_members(definer->communication, list, &count);
        uint64_t *members = nt_alloc(count, sizeof *members);
        for (size_t i = 0; i < count; i++)
            members[i] = narrow[i];
        *group = 1 + define_group(definer, list ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_SELF,
                                  paradigm, members, count);
        nt_free(members);
    }
    return (OTF2_GroupRef)(*group - 1);
}

static void define_communicators(struct nt_definer *definer)
{
    const struct nt_communication *communication = definer->communication;
    for (uint32_t id = 0; id < communication->communicators.count; id++) {
        const struct nt_communicator *communicator = &communication->communicators.items[id];
        const OTF2_Paradigm paradigm =
            communicator->kind == NT_COMMUNICATOR_TEAM ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_MPI;
        const OTF2_StringRef name = catalog_string(definer, communicator->name);
        const OTF2_GroupRef group = list_group(definer, paradigm, communicator->members);
        const OTF2_CommRef parent = communicator->parent ? communicator->parent - 1 : OTF2_UNDEFINED_COMM;
        NT_DEFINE(definer, Comm, id, name, group, parent, OTF2_COMM_FLAG_NONE);
    }
    for (uint32_t id = 0; id < communication->windows.count; id++) {
        const struct nt_window *window = &communication->windows.items[id];
        NT_DEFINE(definer, RmaWin, id, catalog_string(definer, window->name), window->communicator,
                  OTF2_RMA_WIN_FLAG_NONE);
    }
}

static void define_sample_member(struct nt_definer *definer, OTF2_MetricMemberRef member, const char *name,
                                 const char *meaning)
{
    const OTF2_StringRef name_string = nt_define_string(definer, name);
    NT_DEFINE(definer, MetricMember, member, name_string, nt_define_string(definer, meaning),
              OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0,
              NT_EMPTY_STRING);
}

/** Its members take the ids from @p next_member on. */
static void define_bandwidth(struct nt_definer *definer, const struct nt_controller *controller,
                             OTF2_MetricMemberRef *next_member)
{
    OTF2_MetricMemberRef members[2];
    for (uint8_t i = 0; i < nt_controller_directions(controller); i++) {
        const OTF2_StringRef title =
            made_string(definer, nt_controller_title(definer->catalog, controller, i));
        const OTF2_StringRef meaning =
            nt_define_string(definer, "Counted at the host's memory controllers, for all programs");
        members[i] = (*next_member)++;
        NT_DEFINE(definer, MetricMember, members[i], title, meaning, OTF2_METRIC_TYPE_OTHER,
                  OTF2_METRIC_ABSOLUTE_LAST, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0,
                  nt_define_string(definer, "B/s"));
    }
    NT_DEFINE(definer, MetricClass, NT_METRIC_FIRST_BANDWIDTH + controller->curve,
              nt_controller_directions(controller), members, OTF2_METRIC_ASYNCHRONOUS,
              OTF2_RECORDER_KIND_CPU);
}

static void define_metrics(struct nt_definer *definer)
{
    OTF2_MetricMemberRef members[NT_MEMBER_COUNT];
    for (uint32_t i = 0; i < NT_MEMBER_COUNT; i++) {
        members[i] = i;
        define_sample_member(definer, i, nt_member_descriptions[i].name, nt_member_descriptions[i].meaning);
    }
    const OTF2_MetricMemberRef faults = NT_MEMBER_COUNT, share = faults + 1;
    define_sample_member(definer, faults, "FAULTS", "How many page faults the sampled one stands for");
    const OTF2_StringRef name = nt_define_string(definer, "remote share");
    const OTF2_StringRef meaning =
        nt_define_string(definer, "The part on a remote node, of the sampled weight whose node is known");
    NT_DEFINE(definer, MetricMember, share, name, meaning, OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ABSOLUTE_LAST,
              OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, nt_define_string(definer, "%"));

    NT_DEFINE(definer, MetricClass, NT_METRIC_SAMPLE, NT_MEMBER_COUNT, members, OTF2_METRIC_ASYNCHRONOUS,
              OTF2_RECORDER_KIND_CPU);
    members[NT_MEMBER_WEIGHT] = faults;
    NT_DEFINE(definer, MetricClass, NT_METRIC_TOUCH, NT_MEMBER_COUNT, members, OTF2_METRIC_ASYNCHRONOUS,
              OTF2_RECORDER_KIND_CPU);
    NT_DEFINE(definer, MetricClass, NT_METRIC_REMOTE_SHARE, 1, &share, OTF2_METRIC_ASYNCHRONOUS,
              OTF2_RECORDER_KIND_CPU);

    OTF2_MetricMemberRef next_member = share + 1;
    uint32_t curves = 0;
    NT_VEC_EACH (controller, &definer->catalog->controllers) {
        if (controller->curve == curves) {
            define_bandwidth(definer, controller, &next_member);
            curves++;
        }
    }
}

uint32_t nt_definitions_write(OTF2_GlobalDefWriter *writer, const struct nt_catalog *catalog,
                              const struct nt_communication *communication, const struct nt_call_tree *tree)
{
    struct nt_definer definer = {.writer = writer, .catalog = catalog, .communication = communication};
    const struct nt_run *run = &catalog->run;
    NT_DEFINE(&definer, ClockProperties, NT_SECOND, run->start, run->end - run->start,
              run->wall_start ? run->wall_start : OTF2_UNDEFINED_TIMESTAMP);
    nt_definitions_stand_ins(catalog, communication, &definer.stand_ins);
    define_catalog(&definer);
    NT_DEFINE(&definer, Paradigm, OTF2_PARADIGM_MPI, nt_define_string(&definer, "MPI"),
              OTF2_PARADIGM_CLASS_PROCESS);
    NT_DEFINE(&definer, Paradigm, OTF2_PARADIGM_OPENMP, nt_define_string(&definer, "OpenMP"),
              OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    define_system_tree(&definer);
    define_locations(&definer);
    define_regions(&definer);
    if (tree)
        nt_define_functions(&definer, tree);
    define_location_lists(&definer);
    define_communicators(&definer);
    define_metrics(&definer);
    if (tree)
        nt_define_call_tree(&definer, tree);
    NT_VEC_FREE(&definer.stand_ins);
    nt_interner_free(&definer.strings);
    nt_map_free(&definer.list_groups);
    return definer.catalog_strings;
}
