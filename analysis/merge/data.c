#include "merge/data.h"

#include "base/text.h"
#include "resolve/ranges.h"
#include "symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

struct journal_object {
    struct nt_object object;
    uint32_t slot;
    uint32_t row; /**< In the catalog; 0 until it is needed. */
};

struct journal_block {
    struct nt_block block;
    uint32_t row;
    struct nt_ranges named; /**< Their owners are positions in `namings`. */
};

struct nt_data {
    struct nt_summary *summary;
    NT_VEC(struct journal_object) objects;
    NT_VEC(struct journal_block) blocks;
    NT_VEC(struct nt_naming_record) namings;
    NT_VEC(struct nt_data_symbols *) symbols; /**< By module. */
    struct nt_interner pieces;                /**< Of struct piece. */
    nt_id_map piece_blocks;                   /**< By piece, less 1. */
    struct nt_map symbol_objects;             /**< From a symbol's address in memory here. */
    struct nt_map uses;                       /**< From an object's row to that of its use + 1. */
};

/** One symbol within one block. */
struct piece {
    uint64_t block;
    const struct nt_data_symbol *symbol;
};

struct nt_data *nt_data_create(struct nt_summary *summary)
{
    struct nt_data *data = nt_alloc(1, sizeof *data);
    data->summary = summary;
    NT_VEC_PUSH(&data->objects);
    NT_VEC_PUSH(&data->blocks);
    return data;
}

void nt_data_destroy(struct nt_data *data)
{
    NT_VEC_EACH (symbols, &data->symbols)
        nt_data_symbols_destroy(*symbols);
    NT_VEC_FREE(&data->symbols);
    NT_VEC_FREE(&data->objects);
    NT_VEC_EACH (block, &data->blocks)
        nt_ranges_free(&block->named);
    NT_VEC_FREE(&data->blocks);
    NT_VEC_FREE(&data->namings);
    NT_VEC_FREE(&data->piece_blocks);
    nt_interner_free(&data->pieces);
    nt_map_free(&data->symbol_objects);
    nt_map_free(&data->uses);
    nt_free(data);
}

static bool is_divided(const struct nt_object *object)
{
    return object->module != 0 &&
           (object->kind == NT_OBJECT_STATIC || object->kind == NT_OBJECT_THREAD_LOCAL ||
            object->kind == NT_OBJECT_KERNEL);
}

void nt_data_define_object(struct nt_data *data, const struct nt_object_record *object, nt_string name)
{
    *NT_VEC_PUSH(&data->objects) = (struct journal_object){.object = {.kind = object->kind,
                                                                      .allocator = object->allocator,
                                                                      .name = name,
                                                                      .frame = object->frame,
                                                                      .module = object->module},
                                                           .slot = object->slot};
}

void nt_data_define_block(struct nt_data *data, const struct nt_block_record *block)
{
    NT_VEC_PUSH(&data->blocks)->block = (struct nt_block){block->address, block->size, block->object};
}

static uint32_t add_object(struct nt_data *data, struct nt_object object)
{
    NT_VEC_APPEND(&data->summary->catalog.objects, object);
    return (uint32_t)data->summary->catalog.objects.count - 1;
}

static uint32_t add_block(struct nt_data *data, uint64_t address, uint64_t size, uint32_t object)
{
    NT_VEC_APPEND(&data->summary->blocks, (struct nt_block){address, size, object});
    return (uint32_t)data->summary->blocks.count - 1;
}

/** The row of a journal's object. That of a module's data stands for the bytes without a symbol. */
static uint32_t object_row(struct nt_data *data, uint32_t id)
{
    struct journal_object *known = &data->objects.items[id];
    if (id == 0 || known->row != 0)
        return known->row;
    struct nt_catalog *catalog = &data->summary->catalog;
    struct nt_object object = known->object;
    if (is_divided(&object) && object.kind != NT_OBJECT_KERNEL) {
        const char *module =
            nt_path_base(nt_catalog_text(catalog, catalog->modules.items[object.module].path));
        char *name =
            nt_text_format("%s %s", module, object.kind == NT_OBJECT_STATIC ? "data" : "thread-local data");
        object.name = nt_catalog_intern(catalog, name);
        nt_free(name);
    }
    return known->row = add_object(data, object);
}

static struct nt_object_use *use_of(struct nt_data *data, uint32_t object)
{
    struct nt_catalog *catalog = &data->summary->catalog;
    uint64_t *row = nt_map_insert(&data->uses, object);
    if (*row == 0) {
        NT_VEC_PUSH(&catalog->object_uses)->object = object;
        *row = catalog->object_uses.count;
    }
    return &catalog->object_uses.items[*row - 1];
}

void nt_data_set_use(struct nt_data *data, const struct nt_object_use_record *use)
{
    const uint32_t object = object_row(data, use->header.subject);
    if (object == 0)
        return;
    *use_of(data, object) = (struct nt_object_use){.object = object,
                                                   .peak_bytes = use->peak_bytes,
                                                   .total_bytes = use->total_bytes,
                                                   .allocations = use->allocations,
                                                   .releases = use->releases,
                                                   .first_allocated = use->first_allocated,
                                                   .last_released = use->last_released,
                                                   .lifetime = use->lifetime,
                                                   .probed = use->probed,
                                                   .recycled = use->recycled,
                                                   .estimated = use->estimated != 0};
}

static const struct nt_data_symbol *find_symbol(struct nt_data *data, const struct nt_object *object,
                                                uint64_t value)
{
    while (data->symbols.count <= object->module)
        NT_VEC_APPEND(&data->symbols, NULL);
    struct nt_data_symbols **symbols = &data->symbols.items[object->module];
    if (!*symbols)
        *symbols = nt_data_symbols_load(&data->summary->catalog, object->module);
    return nt_data_symbols_find(*symbols, value, object->kind == NT_OBJECT_THREAD_LOCAL);
}

static uint32_t symbol_block(struct nt_data *data, uint32_t block, const struct nt_data_symbol *symbol)
{
    bool added;
    const struct piece piece = {block, symbol};
    const uint32_t id = nt_interner_add(&data->pieces, &piece, sizeof piece, &added);
    if (added) {
        const struct nt_block *whole = &data->blocks.items[block].block;
        uint64_t *row = nt_map_insert(&data->symbol_objects, (uintptr_t)symbol);
        if (*row == 0) {
            struct nt_object object = data->objects.items[whole->object].object;
            object.name = nt_catalog_intern(&data->summary->catalog, symbol->name);
            object.offset = symbol->value;
            *row = add_object(data, object);
        }
        NT_VEC_APPEND(&data->piece_blocks,
                      add_block(data, whole->address + symbol->value, symbol->size, (uint32_t)*row));
    }
    return data->piece_blocks.items[id - 1];
}

static uint32_t block_row(struct nt_data *data, uint32_t id)
{
    struct journal_block *known = &data->blocks.items[id];
    const struct nt_block *block = &known->block;
    if (known->row == 0)
        known->row = add_block(data, block->address, block->size, object_row(data, block->object));
    return known->row;
}

void nt_data_add_naming(struct nt_data *data, const struct nt_naming_record *naming)
{
    if (naming->header.subject == 0 || naming->named == 0)
        return;
    block_row(data, naming->named); /* The samples that will lead to it have been counted already. */
    struct nt_ranges *named = &data->blocks.items[naming->header.subject].named;
    const struct nt_block *block = &data->blocks.items[naming->named].block;
    for (uint64_t at = block->address, end = at + block->size; at < end;) {
        const struct nt_range *claimed = nt_ranges_next(named, at);
        const struct nt_range gap = {.start = at,
                                     .end = claimed ? NT_MIN(claimed->start, end) : end,
                                     .owner = (uint32_t)data->namings.count};
        at = claimed ? claimed->end : end;
        if (gap.start < gap.end)
            nt_ranges_add(named, &gap);
    }
    NT_VEC_APPEND(&data->namings, *naming);
}

/** The journal's block that a later name has moved @p sample to, or 0. */
static uint32_t named_block(const struct nt_data *data, const struct nt_sample_record *sample)
{
    const struct nt_range *range = nt_ranges_find(&data->blocks.items[sample->block].named, sample->address);
    if (!range)
        return 0;
    const struct nt_naming_record *naming = &data->namings.items[range->owner];
    const bool moves = naming->whole || sample->header.tag == NT_RECORD_TOUCH;
    return moves && sample->time >= naming->from && sample->time <= naming->until ? naming->named : 0;
}

uint32_t nt_data_find_block(struct nt_data *data, const struct nt_sample_record *sample)
{
    if (sample->block == 0)
        return 0;
    const uint32_t named = named_block(data, sample);
    if (named)
        return block_row(data, named);
    const struct nt_block *block = &data->blocks.items[sample->block].block;
    const struct nt_object *object = &data->objects.items[block->object].object;
    const struct nt_data_symbol *symbol =
        is_divided(object) ? find_symbol(data, object, sample->address - block->address) : NULL;
    return symbol ? symbol_block(data, sample->block, symbol) : block_row(data, sample->block);
}

static void name_stacks(struct nt_data *data, const struct nt_map *slot_threads)
{
    struct nt_catalog *catalog = &data->summary->catalog;
    NT_VEC_EACH (known, &data->objects) {
        if (known->row == 0 || known->object.kind != NT_OBJECT_STACK || known->object.name)
            continue;
        const uint64_t *thread = nt_map_find(slot_threads, known->slot);
        char *name = thread ? nt_text_format("stack of thread %u", (unsigned)*thread)
                            : nt_text_copy("stack of an idle thread");
        catalog->objects.items[known->row].name = nt_catalog_intern(catalog, name);
        nt_free(name);
    }
}

static int compare_blocks(const void *left, const void *right)
{
    const struct nt_block *a = left, *b = right;
    if (a->object != b->object)
        return NT_COMPARE(a->object, b->object);
    return NT_COMPARE(a->address, b->address);
}

/** The bytes that the sorted blocks of one mapping cover; for other kinds, those of the largest block. */
static uint64_t measure(uint32_t kind, const struct nt_block *first, const struct nt_block *past_last)
{
    uint64_t largest = 0, covered = 0, reached = 0;
    for (const struct nt_block *block = first; block < past_last; block++) {
        const uint64_t end = NT_MAX(block->address + block->size, reached);
        largest = NT_MAX(largest, block->size);
        covered += end - NT_MAX(block->address, reached);
        reached = end;
    }
    return kind == NT_OBJECT_MAPPING ? covered : largest;
}

static void size_objects(struct nt_data *data)
{
    const nt_blocks *blocks = &data->summary->blocks;
    struct nt_block *sorted = nt_alloc(blocks->count, sizeof *sorted);
    memcpy(sorted, blocks->items, blocks->count * sizeof *sorted);
    qsort(sorted, blocks->count, sizeof *sorted, compare_blocks);
    for (size_t first = 0, next = 0; first < blocks->count; first = next) {
        const uint32_t object = sorted[first].object;
        while (next < blocks->count && sorted[next].object == object)
            next++;
        if (object == 0 || nt_map_find(&data->uses, object))
            continue;
        const uint32_t kind = data->summary->catalog.objects.items[object].kind;
        struct nt_object_use *use = use_of(data, object);
        use->peak_bytes = measure(kind, sorted + first, sorted + next);
        use->estimated = kind == NT_OBJECT_HEAP; /* The journal stops before its totals. */
    }
    nt_free(sorted);
}

void nt_data_finish(struct nt_data *data, const struct nt_map *slot_threads)
{
    name_stacks(data, slot_threads);
    size_objects(data);
}
