/* The part of pipeline.h that interprets a thread's events: for its slot, its regions and the objects. */
#include "base/hash.h"
#include "runtime/pipeline.h"

enum {
    MOST_STACK_KEYS = 1 << 16
};

static struct nt_construct construct_of(struct nt_pipeline *pipeline, const struct nt_region_type *type,
                                        const void *code)
{
    const uint64_t hash = nt_hash_add((uintptr_t)type, (uintptr_t)code);
    struct nt_cached_construct *cached = &pipeline->constructs[hash % NT_CACHED_CONSTRUCTS];
    if (cached->type != type || cached->code != code) {
        const nt_code place = code ? nt_address_space_code(&pipeline->space, (uintptr_t)code) : 0;
        *cached = (struct nt_cached_construct){.type = type, .code = code, .construct.role = type->role};
        cached->construct.name = nt_recorder_string(&pipeline->recorder, type->name);
        cached->construct.frame = nt_recorder_stack(&pipeline->recorder, &place, code ? 1 : 0);
    }
    return cached->construct;
}

void nt_pipeline_take_call_counts(struct nt_pipeline *pipeline, const struct nt_watched *watched)
{
    struct nt_thread *thread = watched->thread;
    if (!watched->has_slot || !atomic_load(&thread->has_counts))
        return;
    for (struct nt_call_count *count = thread->counts; count < thread->counts + NT_COUNTED_TYPES; count++) {
        const struct nt_region_type *type = atomic_load(&count->type);
        const uint64_t calls = atomic_load(&count->total.calls), duration = atomic_load(&count->duration);
        if (!type || calls == count->calls_collected)
            continue;
        const struct nt_construct construct = construct_of(pipeline, type, NULL);
        nt_slots_add_summary(&pipeline->slots, watched->slot,
                             nt_nesting_region(&pipeline->nesting, &construct),
                             calls - count->calls_collected, duration - count->duration_collected);
        pipeline->recorder.tallies[NT_TALLY_SUMMARISED_CALLS] += calls - count->calls_collected;
        count->calls_collected = calls;
        count->duration_collected = duration;
    }
}

static void place(struct nt_pipeline *pipeline, uint64_t time, uint64_t address, uint64_t size,
                  nt_object object)
{
    nt_objects_allocate(
        &pipeline->objects,
        &(struct nt_allocation){.time = time, .address = address, .size = size, .object = object});
}

/** With @p present false, takes away the same ranges. The main stack grows, so it is known by its mapping. */
static void place_thread_memory(struct nt_pipeline *pipeline, const struct nt_watched *watched, uint64_t time,
                                bool present)
{
    const struct nt_sampled_thread *identity = &watched->thread->identity;
    struct nt_objects *objects = &pipeline->objects;
    if (!pipeline->own_memory)
        pipeline->own_memory = nt_objects_of_mapping(objects, NT_OWN_DATA);
    place(pipeline, time, (uintptr_t)watched->thread, sizeof *watched->thread,
          present ? pipeline->own_memory : 0);
    if (identity->tid != pipeline->setup->pid)
        place(pipeline, time, identity->stack_low, identity->stack_high - identity->stack_low,
              present ? nt_objects_of_stack(objects, watched->slot) : 0);
    const struct nt_tls_block *blocks = pipeline->setup->tls;
    for (const struct nt_tls_block *block = blocks; block < blocks + pipeline->setup->tls_count; block++) {
        struct nt_mapping *mapping =
            present ? nt_address_space_data(&pipeline->space, block->module_address) : NULL;
        nt_object object = 0;
        if (mapping && mapping->kind == NT_MAPPING_MODULE)
            object = nt_objects_of_module(objects, NT_OBJECT_THREAD_LOCAL,
                                          nt_mappings_module(mapping, &pipeline->recorder));
        place(pipeline, time, identity->fs_base - block->distance, block->size, object);
    }
}

static void begin_thread(struct nt_pipeline *pipeline, struct nt_watched *watched, uint64_t time)
{
    const struct nt_thread *thread = watched->thread;
    const enum nt_thread_kind kind = pipeline->slots.all.count == 0 ? NT_THREAD_MAIN : NT_THREAD_OTHER;
    watched->has_slot = nt_slots_take(&pipeline->slots, kind, (uint32_t)thread->identity.tid, &watched->slot);
    if (!watched->has_slot)
        return;
    nt_slot_advance(&pipeline->slots.all.items[watched->slot], time);
    place_thread_memory(pipeline, watched, time, true);
}

static void end_thread(struct nt_pipeline *pipeline, struct nt_watched *watched, uint64_t time)
{
    nt_pipeline_take_call_counts(pipeline, watched);
    nt_nesting_leave(&pipeline->nesting, &(struct nt_moment){watched->slot, 1, time});
    place_thread_memory(pipeline, watched, time, false);
    nt_slot_advance(&pipeline->slots.all.items[watched->slot], time);
    nt_slots_hand_back(&pipeline->slots, watched->slot);
    watched->has_slot = false;
}

static nt_object object_of(struct nt_pipeline *pipeline, const struct nt_allocation_event *event)
{
    const uint64_t *known = nt_map_find(&pipeline->allocation_stacks, event->stack_key);
    const size_t depth =
        (event->header.size - offsetof(struct nt_allocation_event, stack)) / sizeof *event->stack;
    if (known || depth == 0)
        return known ? (nt_object)*known : 0;
    if (pipeline->allocation_stacks.count >= MOST_STACK_KEYS) {
        /* A new generation gives new keys, so the threads send their stacks again. */
        nt_map_clear(&pipeline->allocation_stacks);
        atomic_fetch_add(&nt_process.code_generation, 1);
    }
    nt_code stack[NT_DEEPEST_ALLOCATION_STACK];
    for (size_t i = 0; i < depth; i++)
        stack[i] = nt_address_space_code(&pipeline->space, event->stack[i]);
    const nt_object object = nt_objects_of_heap(&pipeline->objects, event->header.value, stack, depth);
    uint64_t *entry = nt_map_insert(&pipeline->allocation_stacks, event->stack_key);
    if (entry)
        *entry = object;
    return object;
}

static struct nt_allocation allocation_of(struct nt_pipeline *pipeline,
                                          const struct nt_allocation_event *event)
{
    return (struct nt_allocation){.time = event->header.time,
                                  .address = event->address,
                                  .size = event->size,
                                  .object = object_of(pipeline, event),
                                  .stands_for = event->stands_for,
                                  .probed = event->probed,
                                  .recycled = event->recycled};
}

bool nt_pipeline_find_coming_block(struct nt_pipeline *pipeline, const struct nt_watched *watched,
                                   uint64_t address, struct nt_finding *finding)
{
    const struct nt_allocation_event *next = nt_ring_peek(&watched->thread->ring);
    if (!next || next->header.kind != NT_EVENT_ALLOCATION || next->stands_for ||
        address - next->address >= next->size)
        return false;
    const struct nt_allocation allocation = allocation_of(pipeline, next);
    *finding = nt_objects_find_coming(&pipeline->objects, &allocation);
    return true;
}

static void replay_nesting(struct nt_pipeline *pipeline, uint32_t slot, const struct nt_event *event)
{
    struct nt_nesting *nesting = &pipeline->nesting;
    const struct nt_moment at = {slot, event->depth, event->time};
    const struct nt_region_event *region = (const void *)event;
    const struct nt_team_event *team = (const void *)event;
    switch (event->kind) {
    case NT_EVENT_ENTER:
        nt_nesting_enter(nesting, &at, construct_of(pipeline, region->type, region->code));
        break;
    case NT_EVENT_FORK:
        nt_nesting_fork(nesting, &at, construct_of(pipeline, region->type, region->code),
                        ((const struct nt_fork_event *)event)->team, event->value);
        break;
    case NT_EVENT_TEAM:
        nt_nesting_begin_team(nesting, &at, team->team, event->value, team->size);
        break;
    case NT_EVENT_TRANSFER:
        nt_nesting_transfer(nesting, &at, &((const struct nt_transfer_event *)event)->transfer);
        break;
    default:
        nt_nesting_leave(nesting, &at);
    }
}

static bool names_unknown_group(const struct nt_pipeline *pipeline, const struct nt_event *event)
{
    return event->kind == NT_EVENT_TRANSFER &&
           ((const struct nt_transfer_event *)event)->transfer.group > pipeline->groups;
}

bool nt_pipeline_take_event(struct nt_pipeline *pipeline, struct nt_watched *watched,
                            const struct nt_event *event)
{
    if (names_unknown_group(pipeline, event)) {
        /* A group can be made within the call that uses it, after this round's letters were read. */
        if (!pipeline->groups_refused)
            return false;
        nt_slots_mark_gap(&pipeline->slots, event->time);
    } else if (event->kind == NT_EVENT_ALLOCATION) {
        const struct nt_allocation allocation = allocation_of(pipeline, (const void *)event);
        nt_objects_allocate(&pipeline->objects, &allocation);
    } else if (event->kind == NT_EVENT_RELEASE) {
        const struct nt_release_event *release = (const void *)event;
        nt_objects_release(&pipeline->objects, event->time, release->address, release->size);
    } else if (event->kind == NT_EVENT_NAME) {
        const struct nt_named_range *range = &((const struct nt_name_event *)event)->range;
        nt_objects_name(&pipeline->objects, *range, nt_address_space_data(&pipeline->space, range->address));
    } else if (event->kind == NT_EVENT_PAUSE) {
        nt_pause_set(&pipeline->pause, event->value, event->time);
    } else if (event->kind == NT_EVENT_THREAD_BEGIN) {
        begin_thread(pipeline, watched, event->time);
    } else if (watched->has_slot && event->kind == NT_EVENT_THREAD_END) {
        end_thread(pipeline, watched, event->time);
    } else if (event->kind == NT_EVENT_QUIET) {
        watched->quiet = true;
    } else if (watched->has_slot) {
        watched->quiet &= event->kind == NT_EVENT_LEAVE || event->kind == NT_EVENT_TRANSFER;
        replay_nesting(pipeline, watched->slot, event);
    }
    return true;
}
