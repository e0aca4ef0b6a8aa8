#include "decode/blame.h"

#include "base/map.h"
#include "decode/verdict.h"

/* Beyond any of these the cache starts afresh; the addresses that matter come back at once. */
enum {
    MAX_ADDRESSES = 12000,
    MAX_SUSPECTS = 16384 - NT_MAX_SUSPECTS,
    MAX_STEPS = 32768 - NT_MAX_SUSPECTS * NT_MAX_RECIPE_STEPS,
};

/** No code has this bit in its address, so in a key it can tell faults from stalls. */
#define FAULT_KEY (UINT64_C(1) << 63)

struct nt_blamer {
    struct nt_map known; /**< By sampled address: the index of its first suspect << 8 | their number. */
    struct nt_suspect_list list;
    struct nt_suspect_finder finder;
};

struct nt_blamer *nt_blamer_create(const struct nt_process_image *image)
{
    struct nt_blamer *blamer = nt_alloc(1, sizeof *blamer);
    if (blamer)
        nt_code_reader_init(&blamer->finder.reader, image);
    return blamer;
}

void nt_blamer_destroy(struct nt_blamer *blamer)
{
    if (!blamer)
        return;
    nt_map_free(&blamer->known);
    NT_VEC_FREE(&blamer->list.suspects);
    NT_VEC_FREE(&blamer->list.steps);
    nt_function_cache_clear(&blamer->finder.functions);
    nt_free(blamer);
}

static void drop_suspects(struct nt_blamer *blamer)
{
    nt_map_clear(&blamer->known);
    blamer->list.suspects.count = 0;
    blamer->list.steps.count = 0;
}

void nt_blamer_forget(struct nt_blamer *blamer)
{
    drop_suspects(blamer);
    nt_function_cache_clear(&blamer->finder.functions);
    nt_code_reader_forget(&blamer->finder.reader);
}

/** The new entry of `known`, or NULL when memory runs out. */
static const uint64_t *investigate(struct nt_blamer *blamer, uint64_t key)
{
    struct nt_suspect_list *list = &blamer->list;
    if (blamer->known.count >= MAX_ADDRESSES || list->suspects.count > MAX_SUSPECTS ||
        list->steps.count > MAX_STEPS)
        drop_suspects(blamer);
    const size_t first = list->suspects.count;
    const bool found = key & FAULT_KEY ? nt_suspects_of_fault(&blamer->finder, key & ~FAULT_KEY, list)
                                       : nt_suspects_of_stall(&blamer->finder, key, list);
    uint64_t *entry = found ? nt_map_insert(&blamer->known, key) : NULL;
    if (entry)
        *entry = first << 8 | (list->suspects.count - first);
    return entry;
}

static struct nt_blame judge(struct nt_blamer *blamer, const struct nt_registers *registers, uint64_t kind)
{
    const struct nt_blame unknown = {.ip = registers->ip};
    if (registers->ip & FAULT_KEY)
        return unknown;
    const uint64_t *entry = nt_map_find(&blamer->known, registers->ip | kind);
    if (!entry)
        entry = investigate(blamer, registers->ip | kind);
    return entry ? nt_verdict(&blamer->list, *entry >> 8, *entry & 0xff, registers,
                              &blamer->finder.reader.image)
                 : unknown;
}

void nt_blamer_blame_stall(struct nt_blamer *blamer, const struct nt_registers *registers,
                           struct nt_blame *blame)
{
    *blame = judge(blamer, registers, 0);
}

void nt_blamer_blame_fault(struct nt_blamer *blamer, const struct nt_registers *registers,
                           struct nt_blame *blame)
{
    *blame = judge(blamer, registers, FAULT_KEY);
}
