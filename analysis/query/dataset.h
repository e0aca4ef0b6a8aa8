/** What a query reads: a catalog, the machine of each host, and a stream of samples for each thread. */
#ifndef NT_QUERY_DATASET_H
#define NT_QUERY_DATASET_H

#include "archive/reader.h"
#include "machine/machine.h"
#include "merge/preview.h"

/** An archive, samples in memory, or another source with its samples changed on the way. */
struct nt_sample_source {
    /** As nt_archive_read_samples(). */
    bool (*read)(void *state, uint32_t thread, nt_sample_visitor *visit, void *context,
                 struct nt_error *error);
    void *state;
};

struct nt_dataset {
    const struct nt_catalog *catalog;
    struct nt_sample_source source;
    void *own_state;                                 /**< That of `source`, if the dataset owns it. */
    NT_VEC(const struct nt_machine *) host_machines; /**< By row of `hosts`. Equal hosts share one. */
    NT_VEC(struct nt_machine *) machines;            /**< The distinct ones. */
    const struct nt_assumptions *assumptions;        /**< NULL unless CPUs and nodes are predicted. */
};

/** Borrows @p catalog and the state of @p source. */
void nt_dataset_init(struct nt_dataset *dataset, const struct nt_catalog *catalog,
                     struct nt_sample_source source);
/** Borrows @p archive. */
void nt_dataset_init_from_archive(struct nt_dataset *dataset, struct nt_archive *archive);
/** Borrows @p preview. */
void nt_dataset_init_from_preview(struct nt_dataset *dataset, struct nt_preview *preview);
void nt_dataset_deinit(struct nt_dataset *dataset);

/** The node of that number, from the first host that has one. NULL if none does, or their kinds differ. */
const struct nt_node *nt_dataset_node(const struct nt_dataset *dataset, uint64_t number);

/** Whether its touches are only those faults in which a timer happened to fire. */
bool nt_process_estimates_touches(const struct nt_catalog *catalog, uint32_t process);

/** Whether @p context lies within an OpenMP construct. */
bool nt_context_is_parallel(const struct nt_catalog *catalog, uint32_t context);

static inline const struct nt_process *nt_thread_process(const struct nt_catalog *catalog, uint64_t thread)
{
    return &catalog->processes.items[catalog->threads.items[thread].process];
}

static inline const struct nt_machine *nt_process_machine(const struct nt_dataset *dataset, uint64_t process)
{
    return dataset->host_machines.items[dataset->catalog->processes.items[process].host];
}

#endif
