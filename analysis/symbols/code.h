/** The x86-64 code of a function, in the little detail that naming needs. */
#ifndef NT_SYMBOLS_CODE_H
#define NT_SYMBOLS_CODE_H

#include "decode/process_image.h"
#include "symbols/binary.h"

#include <Zydis/Mnemonic.h>

/** Registers are numbered as in enum nt_register, and the vector registers after those. */
enum {
    NT_CODE_REGISTERS = NT_REGISTER_COUNT + 32,
    NT_NO_REGISTER = NT_CODE_REGISTERS,
    NT_MOST_OPERANDS = 4,
};

enum nt_operand_kind {
    NT_OPERAND_REGISTER,
    NT_OPERAND_MEMORY,
    NT_OPERAND_IMMEDIATE,
};

struct nt_operand {
    uint8_t kind; /**< enum nt_operand_kind */
    uint8_t base; /**< Or the register itself. */
    uint8_t index;
    uint8_t size; /**< Bytes. */
    bool read;
    bool written;
    bool absolute; /**< Memory: `value` is an address in the file. */
    int64_t value; /**< The displacement, or the immediate. */
};

enum nt_control {
    NT_CONTROL_NEXT,
    NT_CONTROL_BRANCH,
    NT_CONTROL_JUMP,
    NT_CONTROL_CALL,
    NT_CONTROL_RETURN,
    NT_CONTROL_STOP,
};

/** Where a call or jump leads. */
struct nt_callee {
    const char *name; /**< The linker's; empty if unknown. */
    uint64_t address; /**< 0 unless its code is in this module. */
};

#define NT_NO_INSTRUCTION UINT32_MAX

struct nt_instruction {
    uint64_t address;
    uint64_t target; /**< Of a direct transfer, or 0. */
    uint64_t slot;   /**< Where an indirect transfer reads its target, if that place is fixed; or 0. */
    ZydisMnemonic mnemonic;
    enum nt_control control;
    uint8_t length;
    uint8_t operand_count;
    struct nt_operand operands[NT_MOST_OPERANDS];

    /* From nt_function_link(). */
    struct nt_callee callee; /**< Of a call, or a jump that leaves the function. */
    uint32_t successors[2];  /**< The next one and the one jumped to, or NT_NO_INSTRUCTION. */
    uint32_t rank;           /**< Its index in `order`. */
    bool jumped_to;
    bool in_loop;
};

struct nt_function {
    uint64_t start;
    uint64_t end;
    NT_VEC(struct nt_instruction) instructions;
    uint32_t *order; /**< From nt_function_link(): each instruction before those it leads to, loops aside. */
};

/** The bounds of the function that holds @p address, from its symbol or else its unwinding entry. */
bool nt_code_bounds(struct nt_binary *binary, uint64_t address, uint64_t *start, uint64_t *end);

bool nt_code_starts_function(struct nt_binary *binary, uint64_t address);

/** Decodes the function that holds @p address. False, with nothing to free, if it has over @p limit bytes. */
bool nt_function_decode(struct nt_function *function, struct nt_binary *binary, uint64_t address,
                        size_t limit);
void nt_function_free(struct nt_function *function);

/** The instruction that holds @p address, or NULL. */
const struct nt_instruction *nt_function_at(const struct nt_function *function, uint64_t address);

/** Whether @p instruction jumps to code outside @p function. */
bool nt_function_leaves(const struct nt_function *function, const struct nt_instruction *instruction);

/** Looks through the PLT. */
struct nt_callee nt_code_callee(struct nt_binary *binary, const struct nt_instruction *instruction);

/** The symbol that the PLT stub which holds @p address leads to, or NULL. */
const char *nt_code_stub_target(struct nt_binary *binary, uint64_t address);

#endif
