/** What the blamer needs to know of one x86-64 instruction. */
#ifndef NT_DECODE_INSTRUCTION_H
#define NT_DECODE_INSTRUCTION_H

#include "decode/process_image.h"

#include <Zydis/DecoderTypes.h>
#include <stdbool.h>

enum {
    NT_NO_REGISTER = NT_REGISTER_COUNT,
    /** A part of an address that no sample holds: a gather's indices, or the base of %gs. */
    NT_UNSAMPLED_REGISTER,
};

/** base + index * scale + displacement. An address relative to rip is already absolute. */
struct nt_operand {
    uint64_t displacement;
    uint8_t base;
    uint8_t index;
    uint8_t scale;
    bool is_32_bit;
    bool from_fs;
};

struct nt_access {
    struct nt_operand before; /**< In terms of the registers before the instruction. */
    struct nt_operand after;  /**< In terms of those after it, if `survives`. */
    uint16_t size;
    bool survives;
    bool load;
    bool store;
    bool approximate; /**< A mask or a bit offset decides which bytes are touched. */
};

enum nt_operation {
    NT_OPERATION_UNKNOWN,
    NT_OPERATION_ADD,
    NT_OPERATION_SUBTRACT,
    NT_OPERATION_MULTIPLY,
    NT_OPERATION_AND,
    NT_OPERATION_OR,
    NT_OPERATION_XOR,
    NT_OPERATION_SHIFT_LEFT,
    NT_OPERATION_SHIFT_RIGHT,
    NT_OPERATION_SHIFT_RIGHT_SIGNED,
    /* The rest occur only in recipes. */
    NT_OPERATION_CONSTANT,
    NT_OPERATION_REGISTER,
    NT_OPERATION_FS_BASE,
    NT_OPERATION_READ_FRAME,
    NT_OPERATION_READ_GLOBAL,
};

enum nt_storage_kind {
    NT_STORAGE_CONSTANT,
    NT_STORAGE_REGISTER,
    NT_STORAGE_MEMORY,  /**< What the instruction's first access touches. */
    NT_STORAGE_ADDRESS, /**< What `lea` computes. */
};

/** A source or a destination of integer arithmetic. */
struct nt_storage {
    uint64_t constant;
    uint8_t kind; /**< enum nt_storage_kind */
    uint8_t number;
    uint8_t size;
    bool is_signed;
};

/** result = left OPERATION right. A move adds 0. Whatever else the instruction writes becomes unknown. */
struct nt_effect {
    enum nt_operation operation;
    struct nt_storage result;
    struct nt_storage left;
    struct nt_storage right;
    struct nt_operand address;
};

enum nt_flow {
    NT_FLOW_NEXT,
    NT_FLOW_CALL,
    NT_FLOW_BRANCH,
    NT_FLOW_JUMP,
    NT_FLOW_ELSEWHERE, /**< Returns, indirect jumps and traps. */
};

/** 0 to 15 are the processor's condition codes, in which the lowest bit negates. */
enum nt_condition {
    NT_CONDITION_NONE = 16,
    NT_CONDITION_COUNTING, /**< rcx is not 0. */
    NT_CONDITION_UPWARDS,  /**< The direction flag is clear. */
};

struct nt_instruction {
    uint64_t address;
    uint64_t next;
    uint64_t target; /**< Of a branch or a jump. */
    enum nt_flow flow;
    uint8_t condition; /**< Under which a branch is taken. */
    uint8_t access_count;
    uint16_t reads; /**< A bit for each general register, but not for those that only form an address. */
    uint16_t writes;
    bool is_padding;
    bool is_string;
    bool repeats;
    bool atomic;
    bool fuses; /**< Retires as one with a branch that follows it. */
    struct nt_access accesses[2];
    struct nt_effect effect;
};

void nt_instruction_describe(struct nt_instruction *instruction, uint64_t address,
                             const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands);

/** The general register that holds @p name, or NT_NO_REGISTER. */
uint8_t nt_register_number(ZydisRegister name);

/** A bit for each general register that @p operand uses. */
uint16_t nt_operand_registers(const struct nt_operand *operand);
bool nt_operand_equal(const struct nt_operand *left, const struct nt_operand *right);

#endif
