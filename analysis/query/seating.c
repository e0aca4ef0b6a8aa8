#include "query/seating.h"

#include "base/text.h"
#include "query/search.h"

#include <inttypes.h>

enum {
    /** Without OpenMP, a thread is a worker unless the busiest has this many times its samples. */
    IDLE_FACTOR = 10
};

struct cpu_list {
    NT_VEC(uint32_t) cpus;
};

struct host {
    uint32_t ranks;
    uint32_t seated_ranks;
    size_t seated_workers;
};

struct usher {
    struct nt_seating *seating;
    const struct nt_catalog *catalog;
    const struct nt_scenario *scenario;
    NT_VEC(struct cpu_list) cores;
    struct cpu_list given;
    NT_VEC(struct host) hosts;
};

/** The cores of one rank. */
struct share {
    size_t first;
    size_t count;
};

static int compare_processes(const void *left, const void *right)
{
    return NT_COMPARE(((const struct nt_thread *)left)->process, ((const struct nt_thread *)right)->process);
}

static uint32_t threads_up_to(const struct nt_catalog *catalog, uint32_t process)
{
    const struct nt_thread key = {.process = process};
    return (uint32_t)nt_count_up_to(&key, catalog->threads.items, catalog->threads.count, sizeof key,
                                    compare_processes);
}

struct nt_thread_rows nt_threads_of_process(const struct nt_catalog *catalog, uint32_t process)
{
    return (struct nt_thread_rows){process ? threads_up_to(catalog, process - 1) : 0,
                                   threads_up_to(catalog, process)};
}

uint32_t nt_team_size(const struct nt_catalog *catalog, struct nt_thread_rows rows)
{
    uint32_t end = rows.first;
    while (end < rows.end && catalog->threads.items[end].kind != NT_THREAD_OTHER)
        end++;
    return end - rows.first;
}

static bool list_cores(struct usher *usher, const struct nt_machine *machine, struct nt_error *error)
{
    for (uint32_t cpu = 0; cpu < nt_machine_cpu_count(machine); cpu++) {
        const int core = nt_machine_cpu_core(machine, cpu);
        if (core < 0)
            continue;
        while (usher->cores.count <= (size_t)core)
            NT_VEC_PUSH(&usher->cores);
        *NT_VEC_PUSH(&usher->cores.items[core].cpus) = cpu;
    }
    usher->seating->core_count = (uint32_t)usher->cores.count;
    bool whole = usher->cores.count > 0;
    NT_VEC_EACH (core, &usher->cores)
        whole &= core->cpus.count > 0;
    return whole || nt_fail(error, "the machine's CPUs are missing or share numbers; write its topology anew "
                                   "with `lstopo FILE.xml`");
}

static bool list_given_cpus(struct usher *usher, const struct nt_machine *machine, struct nt_error *error)
{
    const char *text = usher->scenario->cpus;
    const size_t count = nt_machine_cpu_count(machine);
    unsigned long first, last = 0;
    while (nt_text_next_range(&text, &first, &last)) {
        for (unsigned long cpu = first; cpu <= last; cpu++) {
            if (cpu >= count || nt_machine_cpu_core(machine, (uint32_t)cpu) < 0)
                return nt_fail(error, "the machine has no CPU %lu; its last is %zu", cpu, count - 1);
            *NT_VEC_PUSH(&usher->given.cpus) = (uint32_t)cpu;
        }
    }
    return last < count || nt_fail(error, "the machine has no CPU %lu; its last is %zu", last, count - 1);
}

/** A rank's children stay with a rank of their recorded host, and take no share of the cores. */
static void choose_hosts(struct usher *usher)
{
    const struct nt_catalog *catalog = usher->catalog;
    const uint32_t per_host = usher->scenario->ranks_per_host;
    uint32_t *successors = nt_alloc(catalog->hosts.count, sizeof *successors), ranks = 0;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct nt_process *process = &catalog->processes.items[i];
        if (!process->auxiliary || !per_host)
            successors[process->host] = per_host ? ranks++ / per_host : process->host;
        const uint32_t host = usher->seating->hosts[i] = successors[process->host];
        while (usher->hosts.count <= host)
            NT_VEC_PUSH(&usher->hosts)->ranks = per_host;
        usher->hosts.items[host].ranks += !per_host && !process->auxiliary;
        usher->seating->most_ranks = NT_MAX(usher->seating->most_ranks, usher->hosts.items[host].ranks);
    }
    usher->seating->host_count = (uint32_t)usher->hosts.count;
    nt_free(successors);
}

/** By thread of the process, to release with nt_free(). Helpers, such as MPI's, must not push them aside. */
static bool *find_workers(const struct nt_catalog *catalog, struct nt_thread_rows rows, size_t *count)
{
    const struct nt_thread *threads = &catalog->threads.items[rows.first];
    const uint32_t team = nt_team_size(catalog, rows), all = rows.end - rows.first;
    uint64_t most = 0;
    for (uint32_t i = 0; i < all; i++)
        most = NT_MAX(most, threads[i].samples);
    bool *workers = nt_alloc(all, sizeof *workers);
    *count = 0;
    for (uint32_t i = 0; i < all; i++) {
        workers[i] = team > 1 || most == 0 ? i < team : threads[i].samples > most / IDLE_FACTOR;
        *count += workers[i];
    }
    return workers;
}

static struct share share_of(const struct usher *usher, size_t rank, size_t ranks)
{
    const size_t first = rank * usher->cores.count / ranks, end = (rank + 1) * usher->cores.count / ranks;
    return (struct share){first, NT_MAX(end - first, 1)};
}

static uint32_t cpu_within(const struct usher *usher, struct share share, size_t worker, size_t workers)
{
    const bool close = usher->scenario->binding == NT_BINDING_CLOSE && workers <= share.count;
    const size_t core = close ? worker : worker * share.count / workers;
    const size_t first_on_core = close ? worker : (core * workers + share.count - 1) / share.count;
    const struct cpu_list *siblings = &usher->cores.items[share.first + core];
    return siblings->cpus.items[(worker - first_on_core) % siblings->cpus.count];
}

/** Threads that are no workers sit with the first that is. */
static bool seat_process(struct usher *usher, uint32_t process, struct nt_error *error)
{
    const bool auxiliary = usher->catalog->processes.items[process].auxiliary;
    struct host *host = &usher->hosts.items[usher->seating->hosts[process]];
    const struct nt_thread_rows rows = nt_threads_of_process(usher->catalog, process);
    const struct share share = share_of(usher, auxiliary ? 0 : host->seated_ranks++, NT_MAX(host->ranks, 1));
    const size_t start = auxiliary ? 0 : host->seated_workers, given = usher->given.cpus.count;
    size_t count, seated = 0;
    bool *workers = find_workers(usher->catalog, rows, &count);
    for (uint32_t thread = rows.first; thread < rows.end; thread++) {
        const size_t worker = workers[thread - rows.first] ? seated++ : 0;
        usher->seating->cpus[thread] = given ? usher->given.cpus.items[(start + worker) % given]
                                             : cpu_within(usher, share, worker, NT_MAX(count, 1));
    }
    nt_free(workers);
    if (auxiliary)
        return true;
    host->seated_workers += count;
    usher->seating->crowded |= !given && (count > share.count || host->ranks > usher->cores.count);
    return !given || host->seated_workers <= given ||
           nt_fail(error,
                   "the CPU list is too short: it has %zu, and rank %" PRIu32
                   " brings the threads of its host to %zu; name a CPU for each thread, rank after rank",
                   given, usher->catalog->processes.items[process].rank, host->seated_workers);
}

bool nt_seating_init(struct nt_seating *seating, const struct nt_catalog *catalog,
                     const struct nt_machine *machine, const struct nt_scenario *scenario,
                     struct nt_error *error)
{
    *seating = (struct nt_seating){.hosts = nt_alloc(catalog->processes.count, sizeof *seating->hosts),
                                   .cpus = nt_alloc(catalog->threads.count, sizeof *seating->cpus)};
    struct usher usher = {.seating = seating, .catalog = catalog, .scenario = scenario};
    bool seated = list_cores(&usher, machine, error) && list_given_cpus(&usher, machine, error);
    choose_hosts(&usher);
    for (uint32_t process = 0; seated && process < catalog->processes.count; process++)
        seated = seat_process(&usher, process, error);
    NT_VEC_EACH (core, &usher.cores)
        NT_VEC_FREE(&core->cpus);
    NT_VEC_FREE(&usher.cores);
    NT_VEC_FREE(&usher.given.cpus);
    NT_VEC_FREE(&usher.hosts);
    return seated;
}

void nt_seating_deinit(struct nt_seating *seating)
{
    nt_free(seating->hosts);
    nt_free(seating->cpus);
}
