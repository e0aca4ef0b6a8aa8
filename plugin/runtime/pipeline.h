/**
 * Turns what the threads and the samplers have gathered into journal records. Everything up to a horizon is
 * taken in time order, so each sample meets the allocations and the regions that held at its own time.
 */
#ifndef NT_RUNTIME_PIPELINE_H
#define NT_RUNTIME_PIPELINE_H

#include "resolve/nesting.h"
#include "resolve/order.h"
#include "resolve/page_history.h"
#include "resolve/pause.h"
#include "runtime/observations.h"
#include "runtime/setup.h"
#include "samplers/choice.h"

/** The collector's side of a thread. */
struct nt_watched {
    struct nt_thread *thread; /**< NULL once it has ended and been freed. */
    struct nt_stream *streams[NT_STREAMS_PER_THREAD];
    bool has_slot;
    bool quiet; /**< See NT_EVENT_QUIET. */
    uint32_t slot;
};

enum {
    NT_CACHED_CONSTRUCTS = 256
};

struct nt_pipeline {
    const struct nt_setup *setup;
    struct nt_recorder recorder;
    struct nt_slots slots;
    struct nt_nesting nesting;
    struct nt_objects objects;
    struct nt_page_history pages;
    struct nt_pause pause;
    struct nt_address_space space;
    struct nt_numa_nodes nodes;
    struct nt_observations observations;
    struct nt_order order;
    NT_VEC(struct nt_pipeline_source) sources;
    NT_VEC(struct nt_watched) watched;
    struct nt_map allocation_stacks; /**< From the threads' keys to objects. */
    struct nt_map usual_contexts;    /**< From code to its last context while calls were recorded. */
    nt_object own_memory;
    uint32_t groups;     /**< How many are in the journal. */
    bool groups_refused; /**< The budget allows no more. */
    struct nt_cached_construct {
        const struct nt_region_type *type;
        const void *code;
        struct nt_construct construct;
    } constructs[NT_CACHED_CONSTRUCTS];
};

/** Prepares a zeroed pipeline, all but its `nodes`. False when memory runs out. */
bool nt_pipeline_init(struct nt_pipeline *pipeline, const struct nt_setup *setup);

/** Stops the samplers, and frees all but the threads' states, which the program may still use. */
void nt_pipeline_deinit(struct nt_pipeline *pipeline);

/** Records all that happened up to @p horizon, and lets go of the threads that have ended. */
void nt_pipeline_run(struct nt_pipeline *pipeline, uint64_t horizon);

/** Writes the totals that have changed. */
void nt_pipeline_checkpoint(struct nt_pipeline *pipeline);

/** Stops the samplers, and closes every open region at @p time. */
void nt_pipeline_stop(struct nt_pipeline *pipeline, uint64_t time);

/* Between pipeline.c and pipeline_events.c, which interprets the threads' events. */

/** False if the event must wait for the next round. */
bool nt_pipeline_take_event(struct nt_pipeline *pipeline, struct nt_watched *watched,
                            const struct nt_event *event);
/** Whether @p address lies in the block that the thread's allocator is about to return. */
bool nt_pipeline_find_coming_block(struct nt_pipeline *pipeline, const struct nt_watched *watched,
                                   uint64_t address, struct nt_finding *finding);
void nt_pipeline_take_call_counts(struct nt_pipeline *pipeline, const struct nt_watched *watched);

#endif
