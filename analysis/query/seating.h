/** Gives each process of a run a host, and each thread a CPU, as a scenario asks. */
#ifndef NT_QUERY_SEATING_H
#define NT_QUERY_SEATING_H

#include "catalog/catalog.h"
#include "machine/machine.h"
#include "query/scenario.h"

struct nt_seating {
    uint32_t *hosts; /**< By process. */
    uint32_t *cpus;  /**< By thread. */
    uint32_t host_count;
    uint32_t core_count; /**< Of the machine. */
    uint32_t most_ranks; /**< On one host. */
    bool crowded;        /**< Some core has several working threads. */
};

/** Fails if the scenario's CPUs do not suit the machine or the run. Needs its deinit either way. */
bool nt_seating_init(struct nt_seating *seating, const struct nt_catalog *catalog,
                     const struct nt_machine *machine, const struct nt_scenario *scenario,
                     struct nt_error *error);
void nt_seating_deinit(struct nt_seating *seating);

/** The rows of `threads` from `first` up to `end`. */
struct nt_thread_rows {
    uint32_t first;
    uint32_t end;
};

struct nt_thread_rows nt_threads_of_process(const struct nt_catalog *catalog, uint32_t process);
/** The main thread and OpenMP's, which are the first of @p rows. */
uint32_t nt_team_size(const struct nt_catalog *catalog, struct nt_thread_rows rows);

#endif
