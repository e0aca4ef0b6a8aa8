/* bad-binding: threads stacked on too few CPUs, and ranks that straddle nodes, crowd one, or are kept from
 * their own node's memory. A host gets only the first of these, since the same launch line cures them all. */
#include "advise/bindings.h"
#include "advise/rule.h"
#include "advise/tiers.h"
#include "advise/wording.h"

/** A CPU with less than this part of a busy thread's samples was to be had. */
#define IDLE_CPU 0.1
#define MOSTLY 0.75

enum variant {
    STACKED,
    STRADDLING,
    CROWDED,
    MEMORY_ELSEWHERE
};

/** The busy threads of one host. */
struct host {
    struct nt_study *study;
    const struct nt_machine *machine;
    NT_VEC(uint32_t) threads;
    NT_VEC(uint32_t) processes;
};

static uint32_t process_of(const struct host *host, uint32_t thread)
{
    return host->study->catalog->threads.items[thread].process;
}

static struct nt_case *blame_thread(const struct host *host, enum variant variant, uint32_t thread,
                                    uint64_t stake)
{
    struct nt_case *found = nt_case_of(host->study, &nt_rule_bad_binding, variant, 0);
    nt_case_add_process(found, host->study, process_of(host, thread), 0);
    nt_histogram_add(&found->stake, thread, stake);
    found->samples += host->study->threads[thread].samples;
    return found;
}

static size_t count_idle_cpus(const struct host *host)
{
    struct nt_histogram samples = {0};
    NT_VEC_EACH (thread, &host->threads)
        nt_histogram_add_all(&samples, &host->study->threads[*thread].cpus);
    size_t idle = nt_machine_known_cpus(host->machine);
    NT_VEC_EACH (cpu, &samples.bins)
        idle -=
            idle > 0 && (double)cpu->amount * (double)host->threads.count >= IDLE_CPU * (double)samples.total;
    nt_histogram_free(&samples);
    return idle;
}

/** Threads with the same CPUs are stacked if they outnumber those, while others are idle. */
static bool find_stacked(const struct host *host)
{
    const struct nt_study *study = host->study;
    const struct nt_thread *rows = study->catalog->threads.items;
    const size_t idle = count_idle_cpus(host);
    struct nt_histogram sharers = {0};
    NT_VEC_EACH (thread, &host->threads)
        nt_histogram_add(&sharers, rows[*thread].affinity, 1);
    bool stacked = false;
    NT_VEC_EACH (thread, &host->threads) {
        struct nt_histogram cpus = {0};
        nt_add_allowed_cpus(study, *thread, &cpus);
        const size_t threads = nt_histogram_amount(&sharers, rows[*thread].affinity),
                     allowed = cpus.bins.count;
        if (allowed > 0 && threads > allowed && idle > 0 && allowed < nt_machine_known_cpus(host->machine)) {
            /* A thread that spins for one that cannot run waits for the same cause. */
            const struct nt_thread_study *sums = &study->threads[*thread];
            const double kept = (double)allowed / (double)NT_MIN(threads, allowed + idle);
            const double saved = 1 - kept * nt_fraction(sums->work, sums->time);
            struct nt_case *found =
                blame_thread(host, STACKED, *thread, (uint64_t)(saved * (double)study->longest_time));
            if (!found->detail)
                found->detail =
                    nt_text_format("%s are confined to %s, while %s of the host did nothing.",
                                   nt_figure_things(threads, "busy thread").text,
                                   nt_phrase_numbered("CPU", &cpus).text, nt_figure_things(idle, "CPU").text);
            stacked = true;
        }
        nt_histogram_free(&cpus);
    }
    nt_histogram_free(&sharers);
    return stacked;
}

static struct nt_histogram allowed_nodes(const struct host *host, uint32_t process)
{
    struct nt_histogram cpus = {0};
    NT_VEC_EACH (thread, &host->threads)
        if (process_of(host, *thread) == process)
            nt_add_allowed_cpus(host->study, *thread, &cpus);
    const struct nt_histogram nodes = nt_nodes_of_cpus(host->machine, &cpus);
    nt_histogram_free(&cpus);
    return nodes;
}

/** Takes @p detail over. A rank that hardly uses memory does not care where it runs. */
static bool blame_rank(const struct host *host, enum variant variant, uint32_t process, double slowdown,
                       char *detail)
{
    struct nt_case *found = NULL;
    NT_VEC_EACH (thread, &host->threads) {
        const struct nt_thread_study *sums = &host->study->threads[*thread];
        if (process_of(host, *thread) == process && nt_process_is_memory_bound(host->study, process))
            found = blame_thread(host, variant, *thread, variant == CROWDED ? sums->memory : sums->remote);
    }
    if (found && !found->detail)
        found->detail = nt_text_copy(detail);
    if (found)
        found->slowdown = NT_MAX(found->slowdown, slowdown);
    nt_free(detail);
    return found;
}

static bool find_straddling(const struct host *host)
{
    if (host->processes.count < nt_ordinary_node_count(host->machine))
        return false;
    bool straddling = false;
    NT_VEC_EACH (process, &host->processes) {
        struct nt_histogram nodes = allowed_nodes(host, *process);
        if (nodes.bins.count > 1 && !nt_process_is_unpinned(host->study, *process))
            straddling |= blame_rank(host, STRADDLING, *process, nt_remote_slowdown(host->machine),
                                     nt_text_format("Rank %u has CPUs of %s.",
                                                    host->study->catalog->processes.items[*process].rank,
                                                    nt_phrase_numbered("node", &nodes).text));
        nt_histogram_free(&nodes);
    }
    return straddling;
}

static bool find_crowded(const struct host *host)
{
    struct nt_histogram ranks = {0};
    NT_VEC(uint64_t) homes = {0};
    NT_VEC_EACH (process, &host->processes) {
        struct nt_histogram nodes = allowed_nodes(host, *process);
        *NT_VEC_PUSH(&homes) = nodes.bins.count == 1 ? nodes.bins.items[0].key : NT_NO_NODE;
        if (nodes.bins.count == 1)
            nt_histogram_add(&ranks, nodes.bins.items[0].key, 1);
        nt_histogram_free(&nodes);
    }
    const size_t nodes = nt_ordinary_node_count(host->machine), fair = (homes.count + nodes - 1) / nodes;
    bool crowded = false;
    for (size_t i = 0; i < homes.count; i++) {
        const uint64_t sharers = nt_histogram_amount(&ranks, homes.items[i]);
        if (sharers > fair)
            crowded |=
                blame_rank(host, CROWDED, host->processes.items[i], (double)sharers / (double)fair,
                           nt_text_format("Node %u has %u of the %zu ranks of a host with %zu nodes.",
                                          (unsigned)homes.items[i], (unsigned)sharers, homes.count, nodes));
    }
    NT_VEC_FREE(&homes);
    nt_histogram_free(&ranks);
    return crowded;
}

static void find_memory_elsewhere(const struct host *host)
{
    NT_VEC_EACH (process, &host->processes) {
        const struct nt_process_study *threads = &host->study->processes[*process];
        uint64_t touched = 0, remotely = 0, remote = 0;
        for (uint32_t thread = threads->first_thread; thread < threads->end_thread; thread++) {
            touched += host->study->threads[thread].touched;
            remotely += host->study->threads[thread].touched_remotely;
            remote += host->study->threads[thread].remote;
        }
        if (nt_fraction(remotely, touched) > MOSTLY && nt_fraction(remote, threads->memory) > MOSTLY)
            blame_rank(
                host, MEMORY_ELSEWHERE, *process, nt_remote_slowdown(host->machine),
                nt_text_format(
                    "%s of the pages went to another node than that of the thread that first touched them.",
                    nt_figure_percent(nt_fraction(remotely, touched)).text));
    }
}

static void review(struct nt_study *study)
{
    const struct nt_catalog *catalog = study->catalog;
    struct host *hosts = nt_alloc(catalog->hosts.count, sizeof *hosts);
    for (uint32_t thread = 0; thread < catalog->threads.count; thread++) {
        const uint32_t process = catalog->threads.items[thread].process;
        struct host *host = &hosts[catalog->processes.items[process].host];
        if (!nt_thread_is_busy(study, thread) || catalog->processes.items[process].auxiliary)
            continue;
        *NT_VEC_PUSH(&host->threads) = thread;
        if (host->processes.count == 0 || host->processes.items[host->processes.count - 1] != process)
            *NT_VEC_PUSH(&host->processes) = process;
    }
    for (size_t i = 0; i < catalog->hosts.count; i++) {
        struct host *host = &hosts[i];
        host->study = study;
        host->machine = study->dataset->host_machines.items[i];
        if (!find_stacked(host) && nt_ordinary_node_count(host->machine) > 1 && !find_straddling(host) &&
            !find_crowded(host))
            find_memory_elsewhere(host);
        NT_VEC_FREE(&host->threads);
        NT_VEC_FREE(&host->processes);
    }
    nt_free(hosts);
}

/** Each variant has been weighed where it was found. */
static bool matters(const struct nt_study *study, const struct nt_case *found)
{
    (void)study;
    return found->samples > 0;
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    static const char *const problems[] = {
        [STACKED] = "stacks its threads on too few CPUs, so they take turns.",
        [STRADDLING] = "straddles NUMA nodes, although each rank could stay within one.",
        [CROWDED] = "crowds one NUMA node, and leaves the bandwidth of others unused.",
        [MEMORY_ELSEWHERE] = "puts its memory on another node than its threads.",
    };
    finding->problem =
        nt_text_format("The binding of %s %s",
                       study->catalog->run.world_size ? nt_phrase_ranks(study, found).text : "the process",
                       problems[found->variant]);
    finding->evidence = nt_text_copy(found->detail);
    finding->fix =
        found->variant == MEMORY_ELSEWHERE
            ? nt_text_copy(
                  "Drop the memory binding, or use `numactl --localalloc` or `srun --mem-bind=local`. "
                  "If there is none, the threads' own node was full: look at `numactl -H`.")
            : nt_launch_advice(study, (uint32_t)found->footprints.bins.items[0].key);
    if (found->variant == STACKED)
        finding->model = nt_text_copy("The work spreads evenly over the idle CPUs, and all waiting ends.");
    else if (found->variant == CROWDED)
        finding->model =
            nt_text_format("Bandwidth is the limit, and each rank gets %.2g times as much.", found->slowdown);
    else
        finding->model = nt_text_format(
            "Remote accesses take %.2g times as long as local ones, and all become local.", found->slowdown);
}

const struct nt_rule nt_rule_bad_binding = {
    .kind = "bad-binding",
    .scope = NT_SCOPE_LAUNCH,
    .review = review,
    .matters = matters,
    .describe = describe,
};
