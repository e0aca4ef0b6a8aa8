#include "decode/function.h"

#include "base/compiler.h"
#include "decode/eh_frame.h"

#include <string.h>

enum {
    MAX_FUNCTION_SIZE = 1 << 20,
    MAX_JUMPS = 1 << 15,
    CACHE_BYTES = 1 << 19, /* One function may go beyond it, by as much again. */
};

static size_t bitmap_size(const struct nt_function *function)
{
    return (function->code.end - function->code.start) / 8 + 1;
}

static bool holds(const struct nt_function *function, uint64_t address)
{
    return address >= function->code.start && address < function->code.end;
}

static void set_bit(uint8_t *bitmap, uint64_t offset)
{
    bitmap[offset / 8] |= (uint8_t)(1U << offset % 8);
}

static bool has_bit(const uint8_t *bitmap, uint64_t offset)
{
    return bitmap[offset / 8] >> offset % 8 & 1;
}

bool nt_function_has_instruction(const struct nt_function *function, uint64_t address)
{
    return holds(function, address) && has_bit(function->starts, address - function->code.start);
}

bool nt_function_has_target(const struct nt_function *function, uint64_t address)
{
    return holds(function, address) && has_bit(function->targets, address - function->code.start);
}

uint64_t nt_function_instruction_before(const struct nt_function *function, uint64_t address)
{
    for (uint64_t length = 1; length <= ZYDIS_MAX_INSTRUCTION_LENGTH; length++)
        if (nt_function_has_instruction(function, address - length))
            return address - length;
    return 0;
}

uint64_t nt_function_loop_start(const struct nt_function *function, uint64_t address)
{
    const uint64_t offset = address - function->code.start;
    uint64_t start = 0, shortest = UINT64_MAX;
    NT_VEC_EACH (jump, &function->jumps) {
        if (jump->target <= offset && offset <= jump->source && jump->source - jump->target < shortest) {
            shortest = jump->source - jump->target;
            start = function->code.start + jump->target;
        }
    }
    return start;
}

/** It stays in the cache without any instructions, so that it is not swept again for each sample. */
static void give_up(struct nt_function *function)
{
    memset(function->starts, 0, 2 * bitmap_size(function));
    NT_VEC_FREE(&function->jumps);
}

static bool add_jump(struct nt_function *function, uint64_t source, uint64_t target)
{
    const struct nt_jump jump = {(uint32_t)(source - function->code.start),
                                 (uint32_t)(target - function->code.start)};
    set_bit(function->targets, jump.target);
    return function->jumps.count < MAX_JUMPS && NT_VEC_APPEND(&function->jumps, jump);
}

static bool sweep(struct nt_function *function, struct nt_code_reader *reader)
{
    function->starts = nt_alloc(2, bitmap_size(function));
    if (!function->starts)
        return false;
    function->targets = function->starts + bitmap_size(function);
    for (uint64_t address = function->code.start, next, target; holds(function, address); address = next) {
        const enum nt_skim outcome = nt_code_reader_skim(reader, address, &next, &target);
        if (outcome == NT_SKIM_UNREADABLE)
            return false;
        if (outcome == NT_SKIM_INVALID) {
            function->is_doubtful = true;
            next = address + 1;
            continue;
        }
        set_bit(function->starts, address - function->code.start);
        if (holds(function, target) && !add_jump(function, address, target)) {
            give_up(function);
            break;
        }
    }
    return true;
}

static bool find_bounds(const struct nt_process_image *image, uint64_t ip, struct nt_function *function)
{
    struct nt_frame_entry entry;
    if (nt_eh_frame_find(image, ip, &entry)) {
        function->code = entry.code;
        function->is_doubtful = entry.is_signal_frame; /* Its entry starts a byte early. */
    } else if (nt_eh_frame_find_gap(image, ip, &function->code)) {
        function->is_doubtful = true;
    } else {
        return false;
    }
    return function->code.start && function->code.end - function->code.start <= MAX_FUNCTION_SIZE;
}

static void release(struct nt_function *function)
{
    nt_free(function->starts);
    NT_VEC_FREE(&function->jumps);
}

void nt_function_cache_clear(struct nt_function_cache *cache)
{
    while (cache->count)
        release(&cache->functions[--cache->count]);
    cache->bytes = 0;
}

const struct nt_function *nt_function_cache_find(struct nt_function_cache *cache,
                                                 struct nt_code_reader *reader, uint64_t ip)
{
    for (size_t i = 0; i < cache->count; i++)
        if (holds(&cache->functions[i], ip))
            return &cache->functions[i];

    struct nt_function function = {0};
    if (!find_bounds(&reader->image, ip, &function))
        return NULL;
    if (cache->count == NT_COUNT_OF(cache->functions) || cache->bytes > CACHE_BYTES)
        nt_function_cache_clear(cache);
    if (!sweep(&function, reader)) {
        release(&function);
        return NULL;
    }
    cache->bytes += 2 * bitmap_size(&function) + function.jumps.capacity * sizeof(struct nt_jump);
    cache->functions[cache->count] = function;
    return &cache->functions[cache->count++];
}
