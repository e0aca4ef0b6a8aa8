/** What the registers and some cells of memory may point to, at one point of a function. */
#ifndef NT_SYMBOLS_POINTER_STATE_H
#define NT_SYMBOLS_POINTER_STATE_H

#include "symbols/code.h"

enum {
    NT_ARGUMENT_REGISTERS = 6,
    NT_MOST_CELLS = 40,
    /** Bits of nt_pointer.spaces. The lower ones stand for what each argument points to. */
    NT_SPACE_ARGUMENTS = (1 << NT_ARGUMENT_REGISTERS) - 1,
    NT_SPACE_STACK = 1 << NT_ARGUMENT_REGISTERS,
    NT_SPACE_STATIC = NT_SPACE_STACK << 1,
};

/** All zeros for a value of no interest. */
struct nt_pointer {
    uint16_t blocks; /**< A bit for each allocating call whose block it may point into. */
    uint8_t spaces;
    bool exact;     /**< `offset` holds. */
    int64_t offset; /**< Within the block or space. The stack's 0 is the return address. */
};

struct nt_cell {
    struct nt_pointer address;
    struct nt_pointer value;
};

struct nt_pointer_state {
    struct nt_pointer registers[NT_CODE_REGISTERS + 1]; /**< That of NT_NO_REGISTER stays zero. */
    struct nt_cell cells[NT_MOST_CELLS];
    uint8_t cell_count;
    uint64_t unread; /**< A bit for each register that was written and not read since: a likely argument. */
};

extern const enum nt_register nt_argument_registers[NT_ARGUMENT_REGISTERS];

static inline bool nt_pointer_is_known(struct nt_pointer pointer)
{
    return pointer.blocks || pointer.spaces;
}

/** Whether it points to the first byte of its block or space. */
static inline bool nt_pointer_is_start(struct nt_pointer pointer)
{
    return pointer.exact && pointer.offset == 0;
}

void nt_pointer_state_enter(struct nt_pointer_state *state);

/** Adds what @p other allows. False if that is nothing new. */
bool nt_pointer_state_merge(struct nt_pointer_state *state, const struct nt_pointer_state *other);

/** For a path on which these blocks are known to be null. */
void nt_pointer_state_forget(struct nt_pointer_state *state, uint16_t blocks);

struct nt_pointer nt_pointer_state_address(const struct nt_pointer_state *state,
                                           const struct nt_operand *memory);
struct nt_pointer nt_pointer_state_read(const struct nt_pointer_state *state,
                                        const struct nt_operand *operand);
void nt_pointer_state_store(struct nt_pointer_state *state, struct nt_pointer address,
                            struct nt_pointer value);

/** Runs an instruction other than a call. If it writes memory, sets @p store and gives true. */
bool nt_pointer_state_run(struct nt_pointer_state *state, const struct nt_instruction *instruction,
                          struct nt_cell *store);

/** Forgets the registers that a call may change. */
void nt_pointer_state_call(struct nt_pointer_state *state, struct nt_pointer result);

#endif
