#include "runtime/pipeline.h"

#include <string.h>

enum {
    CODE_NEIGHBOURHOOD = 16, /* Bytes; functions are aligned to that. */
    MOST_USUAL_CONTEXTS = 20000
};

/** A thread's ring of events, or a run of its observations. */
struct nt_pipeline_source {
    struct nt_watched *watched;
    bool is_ring;
    size_t next;
    size_t end;
};

bool nt_pipeline_init(struct nt_pipeline *pipeline, const struct nt_setup *setup)
{
    pipeline->setup = setup;
    nt_recorder_init(&pipeline->recorder);
    pipeline->slots.recorder = pipeline->objects.recorder = &pipeline->recorder;
    pipeline->nesting.slots = &pipeline->slots;
    nt_address_space_init(&pipeline->space, &pipeline->recorder, setup->preloaded);
    return nt_observations_init(&pipeline->observations, &pipeline->space) && !pipeline->recorder.broken;
}

void nt_pipeline_deinit(struct nt_pipeline *pipeline)
{
    NT_VEC_EACH (watched, &pipeline->watched)
        nt_samplers_close(watched->streams, pipeline->recorder.tallies);
    NT_VEC_FREE(&pipeline->watched);
    NT_VEC_FREE(&pipeline->sources);
    NT_VEC_FREE(&pipeline->order.turns);
    nt_map_free(&pipeline->allocation_stacks);
    nt_map_free(&pipeline->usual_contexts);
    nt_observations_deinit(&pipeline->observations);
    nt_numa_nodes_deinit(&pipeline->nodes);
    nt_address_space_deinit(&pipeline->space);
    nt_objects_free(&pipeline->objects);
    nt_nesting_free(&pipeline->nesting);
    nt_slots_free(&pipeline->slots);
    nt_recorder_deinit(&pipeline->recorder);
}

static struct nt_finding find_data(struct nt_pipeline *pipeline, const struct nt_watched *watched,
                                   uint64_t address)
{
    struct nt_finding finding;
    if (nt_objects_find_block(&pipeline->objects, address, &finding) ||
        nt_pipeline_find_coming_block(pipeline, watched, address, &finding))
        return finding;
    return nt_objects_find_elsewhere(&pipeline->objects, address,
                                     nt_address_space_data(&pipeline->space, address));
}

static uint32_t module_of(struct nt_pipeline *pipeline, uint64_t ip)
{
    return nt_code_module(nt_address_space_code(&pipeline->space, ip));
}

static uint32_t context_of(struct nt_pipeline *pipeline, uint32_t slot,
                           const struct nt_observation *observation)
{
    const uint64_t runtime = atomic_load_explicit(&nt_process.silent_runtime, memory_order_relaxed);
    if (runtime && observation->depth > 0 && !observation->in_kernel &&
        nt_nesting_is_waiting(&pipeline->nesting, slot)) {
        const uint32_t module = nt_code_module(pipeline->observations.codes.items[observation->first_code]);
        if (module != module_of(pipeline, runtime) &&
            module != module_of(pipeline, nt_loader_own_image().start))
            return nt_nesting_task_context(&pipeline->nesting, slot);
    }
    return nt_nesting_context(&pipeline->nesting, slot);
}

/** While a thread only counts its calls, a sample is put in the context where its code is usually found. */
static uint32_t likely_context(struct nt_pipeline *pipeline, const struct nt_watched *watched,
                               const struct nt_observation *observation)
{
    const uint32_t known = context_of(pipeline, watched->slot, observation);
    if (observation->depth == 0)
        return known;
    const uint64_t code = pipeline->observations.codes.items[observation->first_code] / CODE_NEIGHBOURHOOD;
    const bool learning = !watched->quiet && pipeline->usual_contexts.count < MOST_USUAL_CONTEXTS;
    uint64_t *usual = learning ? nt_map_insert(&pipeline->usual_contexts, code)
                               : nt_map_find(&pipeline->usual_contexts, code);
    if (usual && !watched->quiet)
        *usual = known;
    return usual && nt_nesting_lies_within(&pipeline->nesting, (uint32_t)*usual, known) ? (uint32_t)*usual
                                                                                        : known;
}

static void record_observation(struct nt_pipeline *pipeline, const struct nt_watched *watched,
                               struct nt_observation *observation)
{
    const uint32_t slot = watched->slot;
    struct nt_sample_record *record = &observation->record;
    const bool touch = observation->kind == NT_RAW_FAULT, addressed = record->flags & NT_ACCESS_ADDRESSED;
    if (pipeline->pause.active && !touch)
        return;
    record->context = likely_context(pipeline, watched, observation);
    if (!pipeline->pause.active)
        nt_slots_add_usage(&pipeline->slots, slot, record->context, observation->faults,
                           observation->system_time);
    if (observation->kind == NT_RAW_UNUSED || (touch && !addressed) ||
        !nt_slots_keep(&pipeline->slots, slot, touch, &record->weight))
        return;
    if (addressed) {
        const struct nt_finding finding = find_data(pipeline, watched, record->address);
        if (touch && (!finding.object || finding.object == pipeline->own_memory))
            return;
        record->block = finding.block;
        record->flags |= finding.inferred ? NT_ACCESS_OBJECT_INFERRED : 0;
        nt_page_history_settle(&pipeline->pages, record, finding.born,
                               touch && !(record->flags & NT_ACCESS_REFAULT));
    }
    const nt_code *stack = pipeline->observations.codes.items + observation->first_code;
    record->frame = nt_recorder_stack(&pipeline->recorder, stack, observation->depth);
    record->time = nt_slot_advance(&pipeline->slots.all.items[slot], record->time);
    NT_RECORDER_WRITE(&pipeline->recorder, touch ? NT_RECORD_TOUCH : NT_RECORD_SAMPLE, slot, record);
}

/** The time of the source's next item; UINT64_MAX if it has none. */
static uint64_t next_time(const struct nt_pipeline *pipeline, const struct nt_pipeline_source *source)
{
    if (!source->is_ring)
        return source->next < source->end ? pipeline->observations.list.items[source->next].record.time
                                          : UINT64_MAX;
    const struct nt_event *event =
        source->watched->thread ? nt_ring_peek(&source->watched->thread->ring) : NULL;
    return event ? event->time : UINT64_MAX;
}

static void add_source(struct nt_pipeline *pipeline, struct nt_pipeline_source source, uint64_t horizon)
{
    const uint64_t time = next_time(pipeline, &source);
    if (time <= horizon && NT_VEC_APPEND(&pipeline->sources, source))
        nt_order_add(&pipeline->order, time, pipeline->sources.count - 1);
}

static void gather(struct nt_pipeline *pipeline, uint64_t horizon)
{
    struct nt_observations *observations = &pipeline->observations;
    nt_observations_clear(observations);
    pipeline->sources.count = 0;
    NT_VEC_EACH (watched, &pipeline->watched) {
        add_source(pipeline, (struct nt_pipeline_source){.watched = watched, .is_ring = true}, horizon);
        for (size_t i = 0; i < NT_STREAMS_PER_THREAD && watched->streams[i]; i++) {
            const size_t first = observations->list.count;
            nt_observations_drain(observations, watched->streams[i], watched->thread, horizon);
            add_source(pipeline, (struct nt_pipeline_source){watched, false, first, observations->list.count},
                       horizon);
        }
    }
    nt_observations_locate(observations, &pipeline->nodes);
}

/** Takes the next item of @p source. False if the source is to rest until the next round. */
static bool advance(struct nt_pipeline *pipeline, struct nt_pipeline_source *source)
{
    struct nt_watched *watched = source->watched;
    if (!source->is_ring) {
        struct nt_observation *observation = &pipeline->observations.list.items[source->next++];
        if (watched->has_slot)
            record_observation(pipeline, watched, observation);
        return true;
    }
    struct nt_thread *thread = watched->thread;
    const struct nt_event *event = nt_ring_peek(&thread->ring);
    if (!nt_pipeline_take_event(pipeline, watched, event))
        return false;
    if (event->kind != NT_EVENT_THREAD_END) {
        nt_ring_pop(&thread->ring, event->size);
        return true;
    }
    nt_samplers_close(watched->streams, pipeline->recorder.tallies);
    nt_thread_destroy(thread);
    watched->thread = NULL;
    return false;
}

static void remove_ended(struct nt_pipeline *pipeline)
{
    size_t kept = 0;
    NT_VEC_EACH (watched, &pipeline->watched)
        if (watched->thread)
            pipeline->watched.items[kept++] = *watched;
    pipeline->watched.count = kept;
}

void nt_pipeline_run(struct nt_pipeline *pipeline, uint64_t horizon)
{
    nt_address_space_begin_round(&pipeline->space, horizon, atomic_load(&nt_process.code_generation),
                                 atomic_load(&nt_process.mapping_generation));
    if (pipeline->space.code_changed) {
        nt_observations_forget_code(&pipeline->observations);
        memset(pipeline->constructs, 0, sizeof pipeline->constructs);
        pipeline->space.code_changed = false;
    }
    const uint64_t gap = atomic_load(&nt_process.first_gap);
    if (gap)
        nt_slots_mark_gap(&pipeline->slots, gap);
    gather(pipeline, horizon);
    while (pipeline->order.turns.count > 0) {
        nt_pause_advance(&pipeline->pause, pipeline->order.turns.items[0].time);
        pipeline->nesting.muted = pipeline->pause.outside_window;
        struct nt_pipeline_source *source = &pipeline->sources.items[pipeline->order.turns.items[0].source];
        const uint64_t time = advance(pipeline, source) ? next_time(pipeline, source) : UINT64_MAX;
        if (time <= horizon)
            nt_order_postpone(&pipeline->order, time);
        else
            nt_order_drop(&pipeline->order);
    }
    remove_ended(pipeline);
    nt_pause_settle(&pipeline->pause, horizon, pipeline->recorder.tallies);
}

void nt_pipeline_checkpoint(struct nt_pipeline *pipeline)
{
    NT_VEC_EACH (watched, &pipeline->watched)
        nt_pipeline_take_call_counts(pipeline, watched);
    nt_slots_checkpoint(&pipeline->slots);
    nt_objects_checkpoint(&pipeline->objects);
    struct nt_tallies_record tallies;
    pipeline->recorder.tallies[NT_TALLY_UNTRACKED_ALLOCATIONS] =
        atomic_load(&nt_process.untracked_allocations);
    memcpy(tallies.counts, pipeline->recorder.tallies, sizeof tallies.counts);
    NT_RECORDER_WRITE(&pipeline->recorder, NT_RECORD_TALLIES, 0, &tallies);
}

void nt_pipeline_stop(struct nt_pipeline *pipeline, uint64_t time)
{
    NT_VEC_EACH (watched, &pipeline->watched) {
        nt_samplers_close(watched->streams, pipeline->recorder.tallies);
        if (watched->has_slot)
            nt_nesting_leave(&pipeline->nesting, &(struct nt_moment){watched->slot, 1, time});
    }
    nt_pause_settle(&pipeline->pause, time, pipeline->recorder.tallies);
}
