#include "symbols/pointer_state.h"

enum {
    POINTER_SIZE = 8,
    /* Aligning the stack pointer moves it by an unknown amount: go on far below what was used so far. */
    ALIGNED_STACK_GAP = 1 << 24,
};

const enum nt_register nt_argument_registers[NT_ARGUMENT_REGISTERS] = {NT_RDI, NT_RSI, NT_RDX,
                                                                       NT_RCX, NT_R8,  NT_R9};

static const struct nt_pointer unknown;

static bool is_same(struct nt_pointer a, struct nt_pointer b)
{
    return a.blocks == b.blocks && a.spaces == b.spaces && a.exact == b.exact && a.offset == b.offset;
}

static struct nt_pointer moved(struct nt_pointer pointer, int64_t distance)
{
    if (pointer.exact)
        pointer.offset = (int64_t)((uint64_t)pointer.offset + (uint64_t)distance);
    return pointer;
}

static struct nt_pointer somewhere_in(struct nt_pointer a, struct nt_pointer b)
{
    return (struct nt_pointer){.blocks = a.blocks | b.blocks, .spaces = a.spaces | b.spaces};
}

static struct nt_pointer either(struct nt_pointer a, struct nt_pointer b)
{
    if (!nt_pointer_is_known(a) || !nt_pointer_is_known(b))
        return nt_pointer_is_known(a) ? a : b;
    struct nt_pointer result = somewhere_in(a, b);
    result.exact = a.exact && b.exact && a.offset == b.offset;
    result.offset = result.exact ? a.offset : 0;
    return result;
}

void nt_pointer_state_enter(struct nt_pointer_state *state)
{
    *state = (struct nt_pointer_state){0};
    state->registers[NT_RSP] = (struct nt_pointer){.spaces = NT_SPACE_STACK, .exact = true};
    for (unsigned i = 0; i < NT_ARGUMENT_REGISTERS; i++)
        state->registers[nt_argument_registers[i]] =
            (struct nt_pointer){.spaces = (uint8_t)(1U << i), .exact = true};
}

static size_t find_cell(const struct nt_pointer_state *state, struct nt_pointer address)
{
    size_t i = 0;
    while (i < state->cell_count && !is_same(state->cells[i].address, address))
        i++;
    return i;
}

static bool widen(struct nt_pointer *pointer, struct nt_pointer other)
{
    const struct nt_pointer old = *pointer;
    *pointer = either(old, other);
    return !is_same(old, *pointer);
}

bool nt_pointer_state_merge(struct nt_pointer_state *state, const struct nt_pointer_state *other)
{
    bool changed = false;
    /* Paths agree on the stack pointer, unless one runs on from a call that in truth never returns. */
    for (size_t i = 0; i < NT_CODE_REGISTERS; i++)
        changed |= i != NT_RSP && widen(&state->registers[i], other->registers[i]);
    for (size_t i = 0; i < other->cell_count; i++) {
        const size_t own = find_cell(state, other->cells[i].address);
        if (own == NT_MOST_CELLS)
            continue;
        if (own == state->cell_count)
            state->cells[state->cell_count++] = (struct nt_cell){.address = other->cells[i].address};
        changed |= widen(&state->cells[own].value, other->cells[i].value);
    }
    state->unread &= other->unread;
    return changed;
}

static void forget(struct nt_pointer *pointer, uint16_t blocks)
{
    pointer->blocks &= (uint16_t)~blocks;
    if (!nt_pointer_is_known(*pointer))
        *pointer = unknown;
}

void nt_pointer_state_forget(struct nt_pointer_state *state, uint16_t blocks)
{
    for (size_t i = 0; i < NT_CODE_REGISTERS; i++)
        forget(&state->registers[i], blocks);
    for (size_t i = 0; i < state->cell_count; i++)
        forget(&state->cells[i].value, blocks);
}

struct nt_pointer nt_pointer_state_address(const struct nt_pointer_state *state,
                                           const struct nt_operand *memory)
{
    const struct nt_pointer base = memory->absolute
                                       ? (struct nt_pointer){.spaces = NT_SPACE_STATIC, .exact = true}
                                       : state->registers[memory->base];
    if (memory->index != NT_NO_REGISTER)
        return somewhere_in(base, state->registers[memory->index]);
    return moved(base, memory->value);
}

static struct nt_pointer any_block_on_stack(const struct nt_pointer_state *state)
{
    struct nt_pointer any = unknown;
    for (size_t i = 0; i < state->cell_count; i++)
        if (state->cells[i].address.spaces & NT_SPACE_STACK)
            any.blocks |= state->cells[i].value.blocks;
    return any;
}

static struct nt_pointer load(const struct nt_pointer_state *state, struct nt_pointer address)
{
    /* What a new block holds can only be pointers to its rows. */
    if (address.blocks)
        return (struct nt_pointer){.blocks = address.blocks};
    if (!address.exact && address.spaces & NT_SPACE_STACK)
        return any_block_on_stack(state);
    const size_t cell = find_cell(state, address);
    return cell < state->cell_count ? state->cells[cell].value : unknown;
}

struct nt_pointer nt_pointer_state_read(const struct nt_pointer_state *state,
                                        const struct nt_operand *operand)
{
    if (operand->size < POINTER_SIZE || operand->kind == NT_OPERAND_IMMEDIATE)
        return unknown;
    return operand->kind == NT_OPERAND_REGISTER ? state->registers[operand->base]
                                                : load(state, nt_pointer_state_address(state, operand));
}

void nt_pointer_state_store(struct nt_pointer_state *state, struct nt_pointer address,
                            struct nt_pointer value)
{
    if (!address.exact || address.blocks)
        return;
    size_t cell = find_cell(state, address);
    if (!nt_pointer_is_known(value)) {
        if (cell < state->cell_count)
            state->cells[cell] = state->cells[--state->cell_count];
        return;
    }
    /* When all cells are taken, a block is worth more than another value. */
    for (size_t i = NT_MOST_CELLS; cell == NT_MOST_CELLS && value.blocks && i-- > 0;)
        if (!state->cells[i].value.blocks)
            cell = i;
    if (cell == NT_MOST_CELLS)
        return;
    if (cell == state->cell_count)
        state->cell_count++;
    state->cells[cell] = (struct nt_cell){address, value};
}

static struct nt_pointer combined_inputs(const struct nt_pointer_state *state,
                                         const struct nt_instruction *instruction)
{
    struct nt_pointer result = unknown;
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].read)
            result = somewhere_in(result, nt_pointer_state_read(state, &instruction->operands[i]));
    return result;
}

static struct nt_pointer result_of(const struct nt_pointer_state *state,
                                   const struct nt_instruction *instruction)
{
    const struct nt_operand *first = &instruction->operands[0], *second = first + 1;
    const struct nt_pointer old = nt_pointer_state_read(state, first);
    const bool by_constant = second->kind == NT_OPERAND_IMMEDIATE;
    const bool on_stack = first->kind == NT_OPERAND_REGISTER && first->base == NT_RSP;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVQ:
        return nt_pointer_state_read(state, second);
    case ZYDIS_MNEMONIC_LEA:
        return nt_pointer_state_address(state, second);
    case ZYDIS_MNEMONIC_CMOVZ:
    case ZYDIS_MNEMONIC_CMOVNZ:
        return either(old, nt_pointer_state_read(state, second));
    case ZYDIS_MNEMONIC_ADD:
        return by_constant ? moved(old, second->value) : combined_inputs(state, instruction);
    case ZYDIS_MNEMONIC_SUB:
        if (by_constant)
            return moved(old, -second->value);
        if (on_stack)
            return moved(old, -ALIGNED_STACK_GAP);
        return nt_pointer_state_read(state, second).blocks ? unknown : somewhere_in(old, unknown);
    case ZYDIS_MNEMONIC_AND:
        if (on_stack)
            return moved(old, -ALIGNED_STACK_GAP);
        return by_constant && second->value >= 0 ? unknown : combined_inputs(state, instruction);
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_VMOVSD:
    case ZYDIS_MNEMONIC_CVTSI2SD:
    case ZYDIS_MNEMONIC_VCVTSI2SD:
    case ZYDIS_MNEMONIC_STOSQ:
    case ZYDIS_MNEMONIC_MOVSQ:
        return unknown;
    default:
        return combined_inputs(state, instruction);
    }
}

static bool run_stack_instruction(struct nt_pointer_state *state, const struct nt_instruction *instruction)
{
    struct nt_pointer *top = &state->registers[NT_RSP];
    const struct nt_operand *operand = &instruction->operands[0];
    if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSH) {
        nt_pointer_state_store(state, moved(*top, -POINTER_SIZE), nt_pointer_state_read(state, operand));
        *top = moved(*top, -POINTER_SIZE);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_POP) {
        if (operand->kind == NT_OPERAND_REGISTER)
            state->registers[operand->base] = load(state, *top);
        *top = moved(*top, POINTER_SIZE);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        *top = moved(state->registers[NT_RBP], POINTER_SIZE);
    } else {
        return false;
    }
    return true;
}

bool nt_pointer_state_run(struct nt_pointer_state *state, const struct nt_instruction *instruction,
                          struct nt_cell *store)
{
    if (instruction->control != NT_CONTROL_NEXT || run_stack_instruction(state, instruction))
        return false;
    const struct nt_pointer result = result_of(state, instruction);
    const struct nt_operand *first = &instruction->operands[0], *end = first + instruction->operand_count;
    const bool stores = first < end && first->kind == NT_OPERAND_MEMORY && first->written;
    if (stores) {
        *store = (struct nt_cell){nt_pointer_state_address(state, first), result};
        nt_pointer_state_store(state, store->address, result);
    }
    for (const struct nt_operand *operand = first; operand < end; operand++)
        state->unread &= ~((uint64_t)1 << operand->base | (uint64_t)1 << operand->index);
    for (const struct nt_operand *operand = first; operand < end; operand++) {
        if (operand->kind != NT_OPERAND_REGISTER || !operand->written)
            continue;
        state->registers[operand->base] = operand == first && first->size >= POINTER_SIZE ? result : unknown;
        state->unread |= (uint64_t)1 << operand->base;
    }
    return stores;
}

void nt_pointer_state_call(struct nt_pointer_state *state, struct nt_pointer result)
{
    for (size_t i = 0; i < NT_CODE_REGISTERS; i++)
        if (i != NT_RBX && i != NT_RSP && i != NT_RBP && (i < NT_R12 || i > NT_R15))
            state->registers[i] = unknown;
    state->registers[NT_RAX] = result;
    state->unread = 0;
}
