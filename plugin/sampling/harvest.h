/** Drains streams, and turns their raw samples into batches. For one thread at a time. */
#ifndef NT_SAMPLING_HARVEST_H
#define NT_SAMPLING_HARVEST_H

#include "inspect/access.h"
#include "inspect/address_space.h"
#include "inspect/numa_nodes.h"
#include "numatrace_sampling.h"

struct nt_harvested {
    struct numatrace_sample sample;
    bool has_page;
};

typedef NT_VEC(struct nt_harvested) nt_harvested_list;

struct nt_harvest {
    struct nt_address_space space;
    struct nt_numa_nodes nodes;
    struct nt_blamer *blamer;
    struct nt_perf_scratch *scratch;
    const struct nt_sampled_thread *thread; /**< Whose stream is being drained. */
    bool sampled;                           /**< A sample has come, at any time. */
    /* Since the last batch. */
    nt_harvested_list pending;
    uint64_t tallies[NT_TALLY_COUNT];
    /* The last batch. No other function touches it, so it may be read while they run. */
    nt_harvested_list delivered;
    NT_VEC(const struct numatrace_sample *) pointers;
};

/** Prepares a zeroed harvest. False when memory runs out; it must be deinitialised even then. */
bool nt_harvest_init(struct nt_harvest *harvest);
void nt_harvest_deinit(struct nt_harvest *harvest);

/** Starts a round of drains, and gives its horizon. */
uint64_t nt_harvest_begin_round(struct nt_harvest *harvest);

void nt_harvest_drain(struct nt_harvest *harvest, struct nt_stream *stream,
                      const struct nt_sampled_thread *thread, uint64_t horizon);

/** The samples and losses since the last call, valid until the next. */
struct numatrace_batch nt_harvest_take(struct nt_harvest *harvest, enum nt_unit unit);

#endif
