#include "advise/bindings.h"

#include "advise/tiers.h"
#include "base/text.h"

#include <inttypes.h>

void nt_add_allowed_cpus(const struct nt_study *study, uint32_t thread, struct nt_histogram *cpus)
{
    const struct nt_dataset *recorded = study->request->recorded;
    const struct nt_thread *row = &recorded->catalog->threads.items[thread];
    const size_t count = nt_machine_cpu_count(nt_process_machine(recorded, row->process));
    const char *list = nt_catalog_text(recorded->catalog, row->affinity);
    for (unsigned long first, last; nt_text_next_range(&list, &first, &last);)
        for (unsigned long cpu = first; cpu <= last && cpu < count; cpu++)
            nt_histogram_add(cpus, cpu, 1);
}

struct nt_histogram nt_nodes_of_cpus(const struct nt_machine *machine, const struct nt_histogram *cpus)
{
    struct nt_histogram nodes = {0};
    NT_VEC_EACH (cpu, &cpus->bins)
        if (nt_machine_local_node(machine, (uint32_t)cpu->key) != NT_NO_NODE)
            nt_histogram_add(&nodes, nt_machine_local_node(machine, (uint32_t)cpu->key), 1);
    return nodes;
}

size_t nt_machine_known_cpus(const struct nt_machine *machine)
{
    size_t count = 0;
    for (uint32_t cpu = 0; cpu < nt_machine_cpu_count(machine); cpu++)
        count += nt_machine_cpu_node(machine, cpu) != NT_NO_NODE;
    return count;
}

static bool spans_cores(const struct nt_machine *machine, const struct nt_histogram *cpus)
{
    NT_VEC_EACH (cpu, &cpus->bins) {
        const int core = nt_machine_cpu_core(machine, (uint32_t)cpu->key);
        if (cpu > cpus->bins.items &&
            (core < 0 || core != nt_machine_cpu_core(machine, (uint32_t)cpu[-1].key)))
            return true;
    }
    return false;
}

static bool is_unpinned(const struct nt_study *study, uint32_t process, uint32_t thread)
{
    const struct nt_dataset *recorded = study->request->recorded;
    const struct nt_machine *machine = nt_process_machine(recorded, process);
    struct nt_histogram cpus = {0};
    nt_add_allowed_cpus(study, thread, &cpus);
    struct nt_histogram nodes = nt_nodes_of_cpus(machine, &cpus);
    const bool can_leave = nt_ordinary_node_count(machine) > 1
                               ? nodes.bins.count > 1
                               : study->predicted && spans_cores(machine, &cpus);
    /* A launcher that gave a rank some of the CPUs did bind it, if perhaps badly. */
    const bool unpinned = can_leave && (cpus.bins.count >= nt_machine_known_cpus(machine) ||
                                        study->processes[process].recorded_host_ranks <
                                            NT_MAX(nt_ordinary_node_count(machine), 2));
    nt_histogram_free(&nodes);
    nt_histogram_free(&cpus);
    return unpinned;
}

bool nt_process_is_unpinned(const struct nt_study *study, uint32_t process)
{
    const struct nt_process_study *threads = &study->processes[process];
    for (uint32_t thread = threads->first_thread; thread < threads->end_thread; thread++)
        if (nt_thread_is_busy(study, thread) && is_unpinned(study, process, thread))
            return true;
    return false;
}

static bool has_node_per_package(const struct nt_machine *machine)
{
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    struct nt_histogram packages = {0};
    for (size_t i = 0; i < count; i++)
        if (nt_node_is_ordinary(&nodes[i]) && nodes[i].package >= 0)
            nt_histogram_add(&packages, (uint64_t)nodes[i].package, 1);
    const bool has = packages.bins.count == nt_ordinary_node_count(machine);
    nt_histogram_free(&packages);
    return has;
}

static void append_launchers(char **text, const struct nt_study *study, uint32_t process, uint32_t threads)
{
    const struct nt_machine *machine = nt_process_machine(study->dataset, process);
    const uint32_t ranks = study->processes[process].host_ranks;
    const uint32_t nodes = (uint32_t)nt_ordinary_node_count(machine);
    nt_text_append(text, "Give each rank %" PRIu32 " core%s of its own: `mpirun --map-by ", threads,
                   threads == 1 ? "" : "s");
    /* Open MPI counts memory-only nodes among its `numa` objects, so sockets are safer where they will do. */
    if (nodes > 1 && ranks % nodes == 0)
        nt_text_append(text, "ppr:%" PRIu32 ":%s", ranks / nodes,
                       has_node_per_package(machine) ? "socket" : "numa");
    else
        nt_text_append(text, "slot");
    nt_text_append(text,
                   ":PE=%" PRIu32 " --bind-to core` with Open MPI, or `srun --ntasks-per-node=%" PRIu32
                   " --cpus-per-task=%" PRIu32 " --cpu-bind=cores --distribution=block:cyclic`. ",
                   threads, ranks, threads);
    if (nodes > 1 && ranks % nodes != 0)
        nt_text_append(
            text, "Best is a multiple of %" PRIu32 " ranks on each host, so that none straddles its nodes. ",
            nodes);
}

char *nt_launch_advice(const struct nt_study *study, uint32_t process)
{
    uint32_t threads = 0;
    bool openmp = false;
    for (uint32_t row = study->processes[process].first_thread; row < study->processes[process].end_thread;
         row++) {
        const bool worker = study->catalog->threads.items[row].kind == NT_THREAD_OPENMP;
        threads += worker || nt_thread_is_busy(study, row);
        openmp |= worker;
    }
    char *text = NULL;
    if (study->catalog->run.world_size > 0)
        append_launchers(&text, study, process, NT_MAX(threads, 1));
    else
        nt_text_append(&text, "Leave the process all its cores. ");
    if (openmp)
        nt_text_append(&text, "Pin its threads with `OMP_PLACES=cores OMP_PROC_BIND=spread`.");
    else if (threads > 1)
        nt_text_append(&text, "Pin each thread to a core of its own, with pthread_setaffinity_np().");
    else
        nt_text_append(&text, "That keeps it beside its memory.");
    return text;
}
