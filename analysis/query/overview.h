/** The run as a whole, and how good its data is. No filter applies here. */
#ifndef NT_QUERY_OVERVIEW_H
#define NT_QUERY_OVERVIEW_H

#include "archive/reader.h"

struct nt_overview {
    /* From the samples. */
    uint64_t samples;
    uint64_t weight;
    uint64_t addressed;
    uint64_t address_inferred; /**< This and the next four count addressed samples. */
    uint64_t node_known;
    uint64_t node_inferred;
    uint64_t object_known;
    uint64_t object_inferred;
    uint64_t touches;
    uint32_t damaged_threads;
    struct nt_error damage; /**< Of the first of those. */

    /* From the catalog. */
    uint64_t threads;
    uint64_t tallies[NT_TALLY_COUNT];
    uint64_t lost;
    double paused_seconds; /**< The mean of the processes. */
    const struct nt_process
        *sampled; /**< The first process that had a sampler, else the first. Never NULL. */
    bool mixed_samplers;
    bool mixed_units; /**< Then weights do not compare between processes. */
    bool preloaded;   /**< In every process. */
    bool imported;    /**< From a perf recording. */
    bool has_stacks;  /**< In any process. */
    NT_VEC(uint32_t) ranks;
    NT_VEC(uint32_t) missing_ranks;
};

void nt_overview_init(struct nt_overview *overview, const struct nt_catalog *catalog);
void nt_overview_deinit(struct nt_overview *overview);

static inline void nt_overview_add(struct nt_overview *overview, const struct nt_catalog *catalog,
                                   const struct nt_sample *sample)
{
    overview->samples++;
    overview->weight += sample->weight;
    if (!(sample->flags & NT_ACCESS_ADDRESSED))
        return;
    overview->addressed++;
    overview->address_inferred += (sample->flags & NT_ACCESS_ADDRESS_INFERRED) != 0;
    overview->node_known += sample->node != NT_NO_NODE;
    overview->node_inferred += (sample->flags & NT_ACCESS_NODE_INFERRED) != 0;
    overview->object_known += catalog->objects.items[sample->object].kind != NT_OBJECT_UNKNOWN;
    overview->object_inferred += (sample->flags & NT_ACCESS_OBJECT_INFERRED) != 0;
}

bool nt_overview_is_complete(const struct nt_overview *overview, const struct nt_catalog *catalog);
/** Whether weights are nanoseconds of CPU time. */
bool nt_overview_is_timed(const struct nt_overview *overview);
const char *nt_overview_sampler(const struct nt_overview *overview, const struct nt_catalog *catalog);
/** Samples taken, thinned ones too, per second of a thread: of its CPU time where weights tell that. */
double nt_overview_real_rate(const struct nt_overview *overview, const struct nt_catalog *catalog);

double nt_run_seconds(const struct nt_run *run);
bool nt_process_is_finished(const struct nt_process *process);

#endif
