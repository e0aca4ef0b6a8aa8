#include "decode/instruction.h"

#include "base/compiler.h"
#include "decode/effect.h"

#include <Zydis/Register.h>

enum {
    CALLER_SAVED = 1 << NT_RAX | 1 << NT_RCX | 1 << NT_RDX | 1 << NT_RSI | 1 << NT_RDI | 1 << NT_R8 |
                   1 << NT_R9 | 1 << NT_R10 | 1 << NT_R11,
};

uint8_t nt_register_number(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    const bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return (uint8_t)(is_general ? whole - ZYDIS_REGISTER_RAX : NT_NO_REGISTER);
}

static uint16_t register_bit(unsigned number)
{
    return (uint16_t)(number < NT_REGISTER_COUNT ? 1U << number : 0);
}

uint16_t nt_operand_registers(const struct nt_operand *operand)
{
    return register_bit(operand->base) | register_bit(operand->index);
}

bool nt_operand_equal(const struct nt_operand *left, const struct nt_operand *right)
{
    return left->displacement == right->displacement && left->base == right->base &&
           left->index == right->index && left->scale == right->scale && left->from_fs == right->from_fs;
}

static void describe_flow(struct nt_instruction *instruction, const ZydisDecodedInstruction *decoded)
{
    const bool is_direct = decoded->raw.imm[0].is_relative;
    instruction->target = is_direct ? instruction->next + decoded->raw.imm[0].value.u : 0;
    instruction->condition = NT_CONDITION_NONE;
    if (decoded->meta.category == ZYDIS_CATEGORY_CALL) {
        instruction->flow = NT_FLOW_CALL;
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP) {
        instruction->flow = is_direct ? NT_FLOW_JUMP : NT_FLOW_ELSEWHERE;
    } else if (is_direct) {
        instruction->flow = NT_FLOW_BRANCH;
        const unsigned family = decoded->opcode & 0xf0U;
        if (family == 0x70 || family == 0x80)
            instruction->condition = decoded->opcode & 0x0f;
    } else if (decoded->meta.category == ZYDIS_CATEGORY_RET || decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
               decoded->mnemonic == ZYDIS_MNEMONIC_INT3 || decoded->mnemonic == ZYDIS_MNEMONIC_HLT) {
        instruction->flow = NT_FLOW_ELSEWHERE;
    }
}

static void describe_registers(struct nt_instruction *instruction, const ZydisDecodedInstruction *decoded,
                               const ZydisDecodedOperand *operands)
{
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count;
         operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        const uint16_t bit = register_bit(nt_register_number(operand->reg.value));
        if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
            instruction->reads |= bit;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            instruction->writes |= bit;
    }
    /* Seen from its caller, a whole call is one instruction. */
    if (instruction->flow == NT_FLOW_CALL || decoded->meta.category == ZYDIS_CATEGORY_SYSCALL)
        instruction->writes = CALLER_SAVED;
}

static struct nt_operand describe_operand(const struct nt_instruction *instruction,
                                          const ZydisDecodedInstruction *decoded,
                                          const ZydisDecodedOperandMem *memory)
{
    struct nt_operand operand = {
        .displacement = (uint64_t)memory->disp.value,
        .base = nt_register_number(memory->base),
        .index = nt_register_number(memory->index),
        .scale = NT_MAX(memory->scale, 1),
        .is_32_bit = decoded->address_width == 32 && memory->base != ZYDIS_REGISTER_RSP,
        .from_fs = memory->segment == ZYDIS_REGISTER_FS && memory->type != ZYDIS_MEMOP_TYPE_AGEN,
    };
    if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP)
        operand.displacement += instruction->next;
    if (memory->type == ZYDIS_MEMOP_TYPE_VSIB || decoded->mnemonic == ZYDIS_MNEMONIC_XLAT)
        operand.index = NT_UNSAMPLED_REGISTER;
    if (memory->segment == ZYDIS_REGISTER_GS)
        operand.base = NT_UNSAMPLED_REGISTER;
    return operand;
}

/** These name memory, but never wait for it. */
static bool is_hint(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_MPX:
        return true;
    default:
        return decoded->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
    }
}

static bool is_approximate(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        return operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
    case ZYDIS_MNEMONIC_ENTER:
        return true;
    case ZYDIS_MNEMONIC_POP: /* Into memory, whose address is formed after rsp has moved. */
        return operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    default:
        return decoded->avx.mask.mode > ZYDIS_MASK_MODE_DISABLED;
    }
}

/** The accesses that no operand spells out step their own register, by an amount that can be undone. */
static void undo_own_step(const struct nt_instruction *instruction, const ZydisDecodedInstruction *decoded,
                          struct nt_access *access)
{
    if (decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        access->after.base = NT_RSP;
        access->after.displacement -= access->size;
        access->survives = true;
    } else if (instruction->is_string) {
        access->after.displacement -= access->size;
        access->survives = true;
    } else if (access->before.base == NT_RSP) {
        (access->store ? &access->before : &access->after)->displacement -= access->size;
        access->survives = true;
    }
}

static void describe_accesses(struct nt_instruction *instruction, const ZydisDecodedInstruction *decoded,
                              const ZydisDecodedOperand *operands)
{
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count;
         operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        const struct nt_operand address = describe_operand(instruction, decoded, &operand->mem);
        if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM && operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB) {
            instruction->effect.address = address;
            return;
        }
        struct nt_access *access = &instruction->accesses[instruction->access_count++];
        *access = (struct nt_access){
            .before = address,
            .after = address,
            .size = operand->size / 8,
            .survives = !(instruction->writes & nt_operand_registers(&address)),
            .load = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
            .store = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
            .approximate = is_approximate(decoded, operands),
        };
        if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
            undo_own_step(instruction, decoded, access);
        /* Beside the operand of `push [x]` or `call [x]`, the access to the stack is of no interest. */
        if (!instruction->is_string || instruction->access_count == NT_COUNT_OF(instruction->accesses))
            return;
    }
}

static bool can_fuse(const struct nt_instruction *instruction, ZydisMnemonic mnemonic)
{
    return !instruction->accesses[0].store &&
           (mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST ||
            mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
            mnemonic == ZYDIS_MNEMONIC_AND);
}

void nt_instruction_describe(struct nt_instruction *instruction, uint64_t address,
                             const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
    *instruction = (struct nt_instruction){
        .address = address,
        .next = address + decoded->length,
        .is_padding = decoded->mnemonic == ZYDIS_MNEMONIC_NOP,
        .is_string = decoded->meta.category == ZYDIS_CATEGORY_STRINGOP,
    };
    describe_flow(instruction, decoded);
    if (is_hint(decoded))
        return;
    describe_registers(instruction, decoded, operands);
    describe_accesses(instruction, decoded, operands);
    nt_effect_describe(&instruction->effect, decoded, operands);

    const ZydisInstructionAttributes repeat =
        ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    instruction->repeats = instruction->is_string && (decoded->attributes & repeat);
    instruction->atomic = (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
                          (decoded->mnemonic == ZYDIS_MNEMONIC_XCHG && instruction->access_count);
    instruction->fuses = can_fuse(instruction, decoded->mnemonic);
}
