/**
 * Where a function's instructions start and its jumps go. x86 can only be decoded forwards, so this takes a
 * *sweep* over all of the function from its start.
 */
#ifndef NT_DECODE_FUNCTION_H
#define NT_DECODE_FUNCTION_H

#include "base/vec.h"
#include "decode/code_reader.h"
#include "decode/dwarf_cursor.h"

/** A direct jump or branch within a function, as offsets from its start. */
struct nt_jump {
    uint32_t source;
    uint32_t target;
};

struct nt_function {
    struct nt_address_range code;
    uint8_t *starts;  /**< A bit for each byte of code. */
    uint8_t *targets; /**< Likewise. */
    NT_VEC(struct nt_jump) jumps;
    bool is_doubtful; /**< It has no entry in .eh_frame, or holds bytes that are no instructions. */
};

/** The functions that were swept last, in bounded memory. A zeroed cache is empty. */
struct nt_function_cache {
    struct nt_function functions[64];
    size_t count;
    size_t bytes;
};

/** The function that holds @p ip, valid until the next call. NULL if unknown, unreadable or over 1 MiB. */
const struct nt_function *nt_function_cache_find(struct nt_function_cache *cache,
                                                 struct nt_code_reader *reader, uint64_t ip);
void nt_function_cache_clear(struct nt_function_cache *cache); /**< Releases all its memory. */

/* These accept any address. */
bool nt_function_has_instruction(const struct nt_function *function, uint64_t address);
bool nt_function_has_target(const struct nt_function *function, uint64_t address);

/** The instruction that stands before the one at @p address, or 0. */
uint64_t nt_function_instruction_before(const struct nt_function *function, uint64_t address);

/** The target of the shortest backward jump that spans @p address, or 0 outside loops. */
uint64_t nt_function_loop_start(const struct nt_function *function, uint64_t address);

#endif
