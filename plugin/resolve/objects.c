#include "resolve/objects.h"

#include "base/compiler.h"
#include "base/page.h"

#include <string.h>

enum {
    PAGES_PER_RUN = 256,
    /* When allocations are frequent, not every page has a sampled block. */
    PAGES_SEARCHED_BACK = 32,
    /* An object with fewer pages may be a few blocks that are used again and again. */
    PAGES_OF_A_GROWING_OBJECT = 64,
    MOST_SMALL_BLOCKS = 32768,
    /* Recursion can make stacks without end. Past this many objects, new ones are told apart by less. */
    MOST_DEEP_OBJECTS = 16384,
    SHALLOW_STACK = 4,
    MOST_NAMED_RANGES = 1 << 18,
    MOST_NAMINGS = 16384,
};

struct object_key {
    struct nt_object_record record; /* Without its frame, which is defined only if the object is. */
    nt_code stack[NT_DEEPEST_ALLOCATION_STACK];
};

struct nt_object_state {
    struct nt_object_use_record use;
    uint64_t live_bytes;
    uint64_t sampled_bytes;
    uint64_t skipped_pages; /* Between its sampled blocks, and without one of their own. */
    uint32_t pages;
    uint32_t id;     /* In the journal. */
    uint32_t serial; /* For its next blocks. */
    uint16_t kind;
    bool named;
    bool changed;
};

static struct nt_object_state *state_of(struct nt_objects *objects, nt_object object)
{
    return &objects->states.items[object - 1];
}

static size_t key_size(size_t depth)
{
    return offsetof(struct object_key, stack) + depth * sizeof(nt_code);
}

/** Gives the depth of its stack. */
static size_t key_of(const struct nt_objects *objects, nt_object object, struct object_key *key)
{
    const struct nt_interned *stored = &objects->keys.keys.items[object - 1];
    memcpy(key, stored->bytes, stored->size);
    return (stored->size - key_size(0)) / sizeof(nt_code);
}

static nt_object intern(struct nt_objects *objects, const struct object_key *key, size_t depth)
{
    if (!NT_VEC_RESERVE(&objects->states, objects->states.count + 1))
        return 0;
    bool added;
    const nt_object object = nt_interner_add(&objects->keys, key, key_size(depth), &added);
    if (added)
        objects->states.items[objects->states.count++] = (struct nt_object_state){.kind = key->record.kind};
    return object;
}

nt_object nt_objects_of_heap(struct nt_objects *objects, enum nt_allocator allocator, const nt_code *stack,
                             size_t depth)
{
    struct object_key key = {.record = {.kind = NT_OBJECT_HEAP, .allocator = (uint16_t)allocator}};
    depth = NT_MIN(depth, NT_COUNT_OF(key.stack));
    memcpy(key.stack, stack, depth * sizeof *stack);
    if (objects->states.count >= MOST_DEEP_OBJECTS &&
        !nt_interner_find(&objects->keys, &key, key_size(depth)))
        depth = NT_MIN(depth, (size_t)SHALLOW_STACK);
    return intern(objects, &key, depth);
}

nt_object nt_objects_of_stack(struct nt_objects *objects, uint32_t slot)
{
    return intern(objects, &(struct object_key){.record = {.kind = NT_OBJECT_STACK, .slot = slot}}, 0);
}

nt_object nt_objects_of_mapping(struct nt_objects *objects, const char *name)
{
    const uint32_t string = nt_recorder_string(objects->recorder, name);
    return intern(objects, &(struct object_key){.record = {.kind = NT_OBJECT_MAPPING, .name = string}}, 0);
}

nt_object nt_objects_of_module(struct nt_objects *objects, enum nt_object_kind kind, uint32_t module)
{
    return intern(objects, &(struct object_key){.record = {.kind = (uint16_t)kind, .module = module}}, 0);
}

static void update_peak(struct nt_object_state *state)
{
    /* Sampled blocks may have been released unseen, but they cannot fill more than their pages. */
    const uint64_t on_pages =
        NT_MIN(state->sampled_bytes, (state->pages + state->skipped_pages) << NT_PAGE_SHIFT);
    state->use.peak_bytes = NT_MAX(state->use.peak_bytes, state->live_bytes + on_pages);
    state->changed = true;
}

static void count_allocations(struct nt_object_state *state, uint64_t time, uint64_t count, uint64_t bytes)
{
    if (state->use.allocations == 0)
        state->use.first_allocated = time;
    state->use.allocations += count;
    state->use.total_bytes += bytes;
    state->use.last_released = 0;
    update_peak(state);
}

static nt_object *page_owner(struct nt_objects *objects, uint64_t page, bool create)
{
    struct nt_map *runs = &objects->page_owners;
    uint64_t *run =
        create ? nt_map_insert(runs, page / PAGES_PER_RUN) : nt_map_find(runs, page / PAGES_PER_RUN);
    if (run && !*run && create)
        *run = (uintptr_t)nt_alloc(PAGES_PER_RUN, sizeof(nt_object));
    return run && *run ? (nt_object *)(uintptr_t)*run + page % PAGES_PER_RUN : NULL;
}

/** The pages without an owner just before a sampled block on a new page, as far as it stands for them. */
static uint64_t pages_skipped_before(struct nt_objects *objects, const struct nt_allocation *allocation)
{
    const uint64_t page = allocation->address >> NT_PAGE_SHIFT;
    const uint64_t reach = NT_MIN(allocation->stands_for >> NT_PAGE_SHIFT, page);
    uint64_t unowned = 0;
    for (; unowned <= reach; unowned++) {
        const nt_object *owner = page_owner(objects, page - unowned, false);
        if (owner && *owner)
            break;
    }
    return unowned ? unowned - 1 : 0;
}

static void claim_pages(struct nt_objects *objects, const struct nt_allocation *allocation)
{
    const uint64_t last = (allocation->address + allocation->size - 1) >> NT_PAGE_SHIFT;
    for (uint64_t page = allocation->address >> NT_PAGE_SHIFT; page <= last; page++) {
        nt_object *owner = page_owner(objects, page, true);
        if (!owner)
            return;
        if (*owner)
            state_of(objects, *owner)->pages--;
        *owner = allocation->object;
        state_of(objects, *owner)->pages++;
    }
}

struct release {
    struct nt_objects *objects;
    uint64_t time;
};

static void account_release(void *context, const struct nt_range *piece)
{
    const struct release *release = context;
    struct nt_object_state *state = state_of(release->objects, piece->owner);
    state->live_bytes -= piece->end - piece->start;
    if (state->live_bytes == 0)
        state->use.last_released = release->time;
    if (piece->start == piece->origin) {
        state->use.releases++;
        state->use.lifetime += release->time - NT_MIN(piece->born, release->time);
        release->objects->small_blocks -= !state->named && piece->size < NT_SMALL_BLOCK;
    }
    state->changed = true;
}

void nt_objects_release(struct nt_objects *objects, uint64_t time, uint64_t address, uint64_t size)
{
    if (size == 0) {
        const struct nt_range *block = nt_ranges_find(&objects->blocks, address);
        block = block ? block : nt_ranges_find(&objects->names, address);
        size = block && block->origin == address ? block->size : 0;
    }
    nt_ranges_cut(&objects->names, address, address + size, account_release,
                  &(struct release){objects, time});
    nt_ranges_cut(&objects->blocks, address, address + size, account_release,
                  &(struct release){objects, time});
}

static bool add_block(struct nt_objects *objects, const struct nt_allocation *allocation)
{
    const bool small = allocation->size < NT_SMALL_BLOCK;
    if (small && objects->small_blocks >= MOST_SMALL_BLOCKS &&
        state_of(objects, allocation->object)->kind == NT_OBJECT_HEAP)
        return false;
    const struct nt_range block = {.start = allocation->address,
                                   .end = allocation->address + allocation->size,
                                   .origin = allocation->address,
                                   .size = allocation->size,
                                   .born = allocation->time,
                                   .owner = allocation->object};
    if (!nt_ranges_add(&objects->blocks, &block))
        return false;
    objects->small_blocks += small;
    return true;
}

void nt_objects_allocate(struct nt_objects *objects, const struct nt_allocation *allocation)
{
    if (allocation->size == 0)
        return;
    nt_objects_release(objects, allocation->time, allocation->address, allocation->size);
    if (!allocation->object)
        return;
    struct nt_object_state *state = state_of(objects, allocation->object);
    const uint64_t bytes = NT_MAX(allocation->stands_for, allocation->size);
    if (!allocation->stands_for && add_block(objects, allocation)) {
        state->live_bytes += bytes;
    } else {
        if (allocation->size < NT_SMALL_BLOCK && state->pages >= PAGES_OF_A_GROWING_OBJECT)
            state->skipped_pages += pages_skipped_before(objects, allocation);
        claim_pages(objects, allocation);
        state->sampled_bytes += bytes;
        state->use.estimated = 1;
    }
    state->use.probed += allocation->probed;
    state->use.recycled += allocation->recycled;
    count_allocations(state, allocation->time, bytes / allocation->size, bytes);
}

static void write_use(struct nt_objects *objects, struct nt_object_state *state)
{
    if (state->id && state->changed && (state->kind == NT_OBJECT_HEAP || state->named)) {
        NT_RECORDER_WRITE(objects->recorder, NT_RECORD_OBJECT_USE, state->id, &state->use);
        state->changed = false;
    }
}

/** The journal's id of a block of @p object. Both are defined if need be. */
static uint32_t define_block(struct nt_objects *objects, nt_object object, uint64_t address, uint64_t size)
{
    if (!object)
        return 0;
    struct nt_object_state *state = state_of(objects, object);
    if (!state->id) {
        struct object_key key;
        const size_t depth = key_of(objects, object, &key);
        key.record.frame = nt_recorder_stack(objects->recorder, key.stack, depth);
        state->id = NT_RECORDER_DEFINE(objects->recorder, NT_RECORD_OBJECT, &key.record);
        write_use(objects, state);
    }
    const bool by_symbol = state->kind == NT_OBJECT_STATIC || state->kind == NT_OBJECT_THREAD_LOCAL ||
                           state->kind == NT_OBJECT_KERNEL;
    const struct nt_block_record record = {.address = address,
                                           .size = by_symbol && !state->named ? 0 : size,
                                           .object = state->id,
                                           .serial = state->serial};
    return NT_RECORDER_DEFINE(objects->recorder, NT_RECORD_BLOCK, &record);
}

static uint32_t define_range(struct nt_objects *objects, struct nt_range *range)
{
    if (!range->block)
        range->block = define_block(objects, range->owner, range->origin, range->size);
    return range->block;
}

bool nt_objects_find_block(struct nt_objects *objects, uint64_t address, struct nt_finding *finding)
{
    struct nt_range *block = nt_ranges_find(&objects->blocks, address);
    struct nt_range *range = nt_ranges_find(&objects->names, address);
    range = range ? range : block;
    if (range)
        *finding = (struct nt_finding){
            .object = range->owner, .block = define_range(objects, range), .born = block ? block->born : 0};
    return range != NULL;
}

static nt_object nearest_page_owner(struct nt_objects *objects, uint64_t address, uint64_t lowest)
{
    const uint64_t page = address >> NT_PAGE_SHIFT;
    const uint64_t reach = NT_MIN(page - (lowest >> NT_PAGE_SHIFT), (uint64_t)PAGES_SEARCHED_BACK);
    for (uint64_t back = 0; back <= reach; back++) {
        const nt_object *owner = page_owner(objects, page - back, false);
        if (owner && *owner)
            return *owner;
    }
    return 0;
}

static struct nt_finding found(struct nt_objects *objects, nt_object object, uint64_t address, uint64_t size)
{
    return (struct nt_finding){.object = object, .block = define_block(objects, object, address, size)};
}

struct nt_finding nt_objects_find_coming(struct nt_objects *objects, const struct nt_allocation *allocation)
{
    struct nt_finding finding = found(objects, allocation->object, allocation->address, allocation->size);
    finding.born = allocation->time;
    return finding;
}

struct nt_finding nt_objects_find_elsewhere(struct nt_objects *objects, uint64_t address,
                                            struct nt_mapping *mapping)
{
    if (!mapping || mapping->kind == NT_MAPPING_ANONYMOUS) {
        const nt_object owner = nearest_page_owner(objects, address, mapping ? mapping->start : address);
        if (owner || !mapping) {
            /* Scattered small blocks have no extent, so all of an object's share one block without any. */
            struct nt_finding finding = found(objects, owner, 0, 0);
            finding.inferred = owner != 0;
            return finding;
        }
    }
    const uint64_t size = mapping->end - mapping->start;
    if (mapping->kind == NT_MAPPING_MAIN_STACK)
        return found(objects, nt_objects_of_stack(objects, 0), mapping->start, size);
    const bool has_symbols =
        mapping->module_kind == NT_MODULE_ELF || mapping->module_kind == NT_MODULE_KERNEL;
    if (mapping->kind != NT_MAPPING_MODULE || !has_symbols)
        return found(objects, nt_objects_of_mapping(objects, mapping->name), mapping->start, size);
    const enum nt_object_kind kind =
        mapping->module_kind == NT_MODULE_ELF ? NT_OBJECT_STATIC : NT_OBJECT_KERNEL;
    const uint32_t module = nt_mappings_module(mapping, objects->recorder);
    return found(objects, nt_objects_of_module(objects, kind, module), mapping->bias, 0);
}

/** An object like @p base, which may be 0, with that name. */
static nt_object named_like(struct nt_objects *objects, nt_object base, const char *name)
{
    struct object_key key = {.record.kind = NT_OBJECT_HEAP};
    const size_t depth = base ? key_of(objects, base, &key) : 0;
    key.record.name = nt_recorder_string(objects->recorder, name);
    key.record.module = 0;
    const nt_object object = intern(objects, &key, depth);
    if (object)
        state_of(objects, object)->named = true;
    return object;
}

static bool add_name(struct nt_objects *objects, const struct nt_range *range)
{
    if (!range->owner || objects->names.count >= MOST_NAMED_RANGES || !nt_ranges_add(&objects->names, range))
        return false;
    struct nt_object_state *state = state_of(objects, range->owner);
    state->live_bytes += range->size;
    count_allocations(state, range->born, 1, range->size);
    return true;
}

/** Data is often filled before it is named, and its first touches tell where it was placed. */
static void backdate_name(struct nt_objects *objects, const struct nt_named_range *range,
                          struct nt_range *block, uint32_t elsewhere)
{
    const bool may_have_touches = range->size >= NT_SMALL_BLOCK || (block && block->block);
    if (!may_have_touches || objects->namings >= MOST_NAMINGS ||
        !nt_budget_allows_calls(&objects->recorder->budget))
        return;
    const struct nt_naming_record record = {
        .from = block ? block->born : 0,
        .until = range->time,
        .named = define_range(objects, nt_ranges_find(&objects->names, range->address)),
        .whole = block && block->size == range->size};
    NT_RECORDER_WRITE(objects->recorder, NT_RECORD_NAMING, block ? define_range(objects, block) : elsewhere,
                      &record);
    objects->namings++;
    if (block)
        state_of(objects, block->owner)->serial++;
}

void nt_objects_name(struct nt_objects *objects, struct nt_named_range range, struct nt_mapping *mapping)
{
    struct nt_range *block = nt_ranges_find(&objects->blocks, range.address);
    range.size = NT_MIN(range.size, (block ? block->end : UINT64_MAX) - range.address);
    struct nt_range named = {.start = range.address,
                             .end = range.address + range.size,
                             .origin = range.address,
                             .size = range.size,
                             .born = range.time};
    struct nt_finding below = {.object = block ? block->owner : 0};
    if (range.name && !block)
        below = nt_objects_find_elsewhere(objects, range.address, mapping);
    if (range.name)
        named.owner = named_like(objects, below.inferred ? 0 : below.object, range.name);
    const struct nt_range *old = nt_ranges_find(&objects->names, range.address);
    const bool renamed = old && old->start == named.start && old->end == named.end;
    if (range.size == 0 || (renamed && old->owner == named.owner))
        return;
    nt_ranges_cut(&objects->names, named.start, named.end, account_release,
                  &(struct release){objects, range.time});
    if (!range.name)
        return;
    if (!add_name(objects, &named))
        objects->recorder->tallies[NT_TALLY_UNTRACKED_ALLOCATIONS]++;
    else if (!renamed)
        backdate_name(objects, &range, block, below.block);
}

void nt_objects_checkpoint(struct nt_objects *objects)
{
    NT_VEC_EACH (state, &objects->states)
        write_use(objects, state);
}

void nt_objects_free(struct nt_objects *objects)
{
    size_t cursor = 0;
    for (const struct nt_map_entry *run; (run = nt_map_next(&objects->page_owners, &cursor));)
        nt_free((void *)(uintptr_t)run->value);
    nt_map_free(&objects->page_owners);
    nt_ranges_free(&objects->blocks);
    nt_ranges_free(&objects->names);
    NT_VEC_FREE(&objects->states);
    nt_interner_free(&objects->keys);
}
