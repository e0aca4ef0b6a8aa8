/** The samples of one round, decoded and with their pages' nodes, but not yet in time order. */
#ifndef NT_RUNTIME_OBSERVATIONS_H
#define NT_RUNTIME_OBSERVATIONS_H

#include "inspect/address_space.h"
#include "inspect/numa_nodes.h"
#include "runtime/thread.h"

struct nt_observation {
    enum nt_raw_kind kind;
    struct nt_sample_record record; /**< Lacks its frame, block and context. */
    bool in_kernel;
    uint64_t faults;
    uint64_t system_time;
    uint32_t first_code; /**< Its call stack, in `codes`. */
    uint32_t depth;
};

struct nt_observations {
    NT_VEC(struct nt_observation) list;
    NT_VEC(nt_code) codes;
    struct nt_address_space *space;
    struct nt_blamer *blamer;
    struct nt_unwinder *unwinder;
    struct nt_perf_scratch *scratch;
    NT_VEC(void *) pages;
    NT_VEC(int) page_nodes;
    bool sampled; /**< A stall or an access has come, in any round. */
    /* Of the stream that is being drained. */
    const struct nt_thread *thread;
    size_t first_of_stream;
    uint64_t sized_area;
    uint64_t size_in_area;
};

/** False when memory runs out. */
bool nt_observations_init(struct nt_observations *observations, struct nt_address_space *space);
void nt_observations_deinit(struct nt_observations *observations);

/** Empties the list for a new round. */
void nt_observations_clear(struct nt_observations *observations);

/** Drops what is cached of the program's code. */
void nt_observations_forget_code(struct nt_observations *observations);

/** Appends the samples of @p stream up to @p horizon. */
void nt_observations_drain(struct nt_observations *observations, struct nt_stream *stream,
                           const struct nt_thread *thread, uint64_t horizon);

/** Looks up the nodes of all their pages, in one call and while those still exist. */
void nt_observations_locate(struct nt_observations *observations, const struct nt_numa_nodes *nodes);

#endif
