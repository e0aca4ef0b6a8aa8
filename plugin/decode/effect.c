#include "decode/effect.h"

#include "base/compiler.h"

/** Where the sources stand among an instruction's operands. The result is always the first. */
enum form {
    MOVE,        /**< The second operand, and a constant. */
    SIGNED_MOVE, /**< Likewise, with its sign extended. */
    UNARY,       /**< The first operand, and a constant. */
    BINARY,      /**< The last two visible operands. */
    STACK,       /**< rsp moves by a constant. */
};

static const struct rule {
    ZydisMnemonic mnemonic;
    enum nt_operation operation;
    enum form form;
    int constant;
} rules[] = {
    {ZYDIS_MNEMONIC_MOV, NT_OPERATION_ADD, MOVE, 0},
    {ZYDIS_MNEMONIC_LEA, NT_OPERATION_ADD, MOVE, 0},
    {ZYDIS_MNEMONIC_MOVZX, NT_OPERATION_ADD, MOVE, 0},
    {ZYDIS_MNEMONIC_MOVSX, NT_OPERATION_ADD, SIGNED_MOVE, 0},
    {ZYDIS_MNEMONIC_MOVSXD, NT_OPERATION_ADD, SIGNED_MOVE, 0},
    {ZYDIS_MNEMONIC_CDQE, NT_OPERATION_ADD, SIGNED_MOVE, 0},
    {ZYDIS_MNEMONIC_CWDE, NT_OPERATION_ADD, SIGNED_MOVE, 0},
    {ZYDIS_MNEMONIC_INC, NT_OPERATION_ADD, UNARY, 1},
    {ZYDIS_MNEMONIC_DEC, NT_OPERATION_ADD, UNARY, -1},
    {ZYDIS_MNEMONIC_NEG, NT_OPERATION_MULTIPLY, UNARY, -1},
    {ZYDIS_MNEMONIC_NOT, NT_OPERATION_XOR, UNARY, -1},
    {ZYDIS_MNEMONIC_ADD, NT_OPERATION_ADD, BINARY, 0},
    {ZYDIS_MNEMONIC_SUB, NT_OPERATION_SUBTRACT, BINARY, 0},
    {ZYDIS_MNEMONIC_IMUL, NT_OPERATION_MULTIPLY, BINARY, 0},
    {ZYDIS_MNEMONIC_AND, NT_OPERATION_AND, BINARY, 0},
    {ZYDIS_MNEMONIC_OR, NT_OPERATION_OR, BINARY, 0},
    {ZYDIS_MNEMONIC_XOR, NT_OPERATION_XOR, BINARY, 0},
    {ZYDIS_MNEMONIC_SHL, NT_OPERATION_SHIFT_LEFT, BINARY, 0},
    {ZYDIS_MNEMONIC_SHLX, NT_OPERATION_SHIFT_LEFT, BINARY, 0},
    {ZYDIS_MNEMONIC_SHR, NT_OPERATION_SHIFT_RIGHT, BINARY, 0},
    {ZYDIS_MNEMONIC_SHRX, NT_OPERATION_SHIFT_RIGHT, BINARY, 0},
    {ZYDIS_MNEMONIC_SAR, NT_OPERATION_SHIFT_RIGHT_SIGNED, BINARY, 0},
    {ZYDIS_MNEMONIC_SARX, NT_OPERATION_SHIFT_RIGHT_SIGNED, BINARY, 0},
    {ZYDIS_MNEMONIC_PUSH, NT_OPERATION_ADD, STACK, -8},
    {ZYDIS_MNEMONIC_POP, NT_OPERATION_ADD, STACK, 8},
};

static bool describe_storage(struct nt_storage *storage, const ZydisDecodedOperand *operand)
{
    storage->size = (uint8_t)(operand->size / 8);
    switch (operand->type) {
    case ZYDIS_OPERAND_TYPE_IMMEDIATE:
        *storage = (struct nt_storage){.kind = NT_STORAGE_CONSTANT, .constant = operand->imm.value.u};
        return true;
    case ZYDIS_OPERAND_TYPE_MEMORY:
        storage->kind = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? NT_STORAGE_ADDRESS : NT_STORAGE_MEMORY;
        return true;
    case ZYDIS_OPERAND_TYPE_REGISTER:
        storage->kind = NT_STORAGE_REGISTER;
        storage->number = nt_register_number(operand->reg.value);
        return storage->number != NT_NO_REGISTER &&
               (operand->reg.value < ZYDIS_REGISTER_AH || operand->reg.value > ZYDIS_REGISTER_BH);
    default:
        return false;
    }
}

static bool describe_operands(struct nt_effect *effect, const struct rule *rule,
                              const ZydisDecodedOperand *operands, unsigned visible)
{
    effect->right.constant = (uint64_t)rule->constant;
    if (rule->form == STACK) {
        effect->result = (struct nt_storage){.kind = NT_STORAGE_REGISTER, .number = NT_RSP, .size = 8};
        effect->left = effect->result;
        return true;
    }
    /* A narrower result would keep part of the register's old value. */
    if (!describe_storage(&effect->result, &operands[0]) || effect->result.size < 4)
        return false;
    effect->left.is_signed = rule->form == SIGNED_MOVE || rule->operation == NT_OPERATION_SHIFT_RIGHT_SIGNED;
    if (rule->form != BINARY)
        return describe_storage(&effect->left, &operands[rule->form == UNARY ? 0 : 1]);
    return visible >= 2 && describe_storage(&effect->left, &operands[visible - 2]) &&
           describe_storage(&effect->right, &operands[visible - 1]);
}

static bool only_clears(const struct nt_effect *effect)
{
    return (effect->operation == NT_OPERATION_XOR || effect->operation == NT_OPERATION_SUBTRACT) &&
           effect->left.kind == NT_STORAGE_REGISTER && effect->right.kind == NT_STORAGE_REGISTER &&
           effect->left.number == effect->right.number;
}

void nt_effect_describe(struct nt_effect *effect, const ZydisDecodedInstruction *decoded,
                        const ZydisDecodedOperand *operands)
{
    const struct rule *rule = rules, *end = rules + NT_COUNT_OF(rules);
    while (rule < end && rule->mnemonic != decoded->mnemonic)
        rule++;
    if (rule == end || !describe_operands(effect, rule, operands, decoded->operand_count_visible))
        return;
    effect->operation = rule->operation;
    if (only_clears(effect))
        effect->left = effect->right = (struct nt_storage){.kind = NT_STORAGE_CONSTANT};
}
