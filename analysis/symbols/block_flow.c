#include "symbols/block_flow.h"

#include "symbols/callees.h"
#include "symbols/control_flow.h"

#include <string.h>

enum {
    MOST_SWEEPS = 12,
    LAST_BLOCK = 1 << 15, /* Shared by all further calls. */
    LARGEST_HELPER = 1024,
    HOME_REACH = 200, /* Instructions. */
};

struct flow {
    const struct nt_flow_question *question;
    nt_effects *effects;
    struct nt_pointer_state **states; /* At the instructions that are jumped to. */
    struct nt_map helpers;            /* By address: 1 + whether the function only inspects a block. */
    struct nt_map blocks;             /* By the address of the call. */
    uint16_t tested;                  /* The blocks that the flags tell to be null or not. */
    bool changed;
};

static bool counts(const struct flow *flow, const struct nt_instruction *instruction)
{
    return !flow->question->within || dwarf_haspc(flow->question->within, instruction->address) == 1;
}

static void add_effect(struct flow *flow, struct nt_effect effect)
{
    if (counts(flow, effect.instruction))
        *NT_VEC_PUSH(flow->effects) = effect;
}

/* A small function without loops that stores only to the stack and statics merely inspects a block. */
static bool only_inspects(struct nt_binary *binary, uint64_t address)
{
    struct nt_function function;
    if (!address || !nt_function_decode(&function, binary, address, LARGEST_HELPER))
        return false;
    nt_function_link(&function, binary);
    struct nt_pointer_state state;
    nt_pointer_state_enter(&state);
    bool inspects = true;
    NT_VEC_EACH (instruction, &function.instructions) {
        struct nt_cell store;
        if (nt_pointer_state_run(&state, instruction, &store))
            inspects &= (store.address.spaces & (NT_SPACE_STACK | NT_SPACE_STATIC)) != 0;
        const bool call_returns =
            instruction->control == NT_CONTROL_CALL && instruction->successors[0] != NT_NO_INSTRUCTION;
        if (call_returns || nt_function_leaves(&function, instruction))
            inspects &= nt_belongs_to_allocation(instruction->callee.name);
        inspects &= !instruction->in_loop;
    }
    nt_function_free(&function);
    return inspects;
}

static void pass_arguments(struct flow *flow, const struct nt_pointer_state *state,
                           const struct nt_instruction *call, struct nt_callee callee)
{
    if (nt_forks_team(callee.name))
        add_effect(flow, (struct nt_effect){NT_EFFECT_FORK, call, {0}, {0}});
    struct nt_pointer passed = {0};
    for (size_t i = 0; i < NT_ARGUMENT_REGISTERS; i++) {
        const enum nt_register name = nt_argument_registers[i];
        if (i == 0 || state->unread >> name & 1)
            passed.blocks |= state->registers[name].blocks;
    }
    if (!passed.blocks || nt_belongs_to_allocation(callee.name) || nt_never_returns(callee.name))
        return;
    uint64_t *inspects = nt_map_insert(&flow->helpers, callee.address);
    if (!*inspects)
        *inspects = 1U + only_inspects(flow->question->binary, callee.address);
    if (*inspects == 1)
        add_effect(flow, (struct nt_effect){NT_EFFECT_PASS, call, {0}, passed});
}

static int outlet_of(const struct flow *flow, const struct nt_instruction *call, struct nt_callee callee)
{
    const struct nt_instruction *own = flow->question->call;
    if ((flow->question->alone && call != own) || !counts(flow, call))
        return NT_OUTLET_NONE;
    if (call == own ||
        ((call->target || call->slot) && call->target == own->target && call->slot == own->slot))
        return flow->question->outlet;
    const int outlet = nt_allocator_outlet(callee.name);
    return outlet == NT_OUTLET_NONE && nt_suggests_allocation(callee.name) ? NT_OUTLET_RESULT : outlet;
}

static struct nt_pointer block_of(struct flow *flow, const struct nt_instruction *call)
{
    uint64_t *bit = nt_map_insert(&flow->blocks, call->address);
    if (!*bit)
        *bit = flow->blocks.count < 16 ? 1U << (flow->blocks.count - 1) : LAST_BLOCK;
    return (struct nt_pointer){.blocks = (uint16_t)*bit, .exact = true};
}

static void note_constants(struct flow *flow, const struct nt_pointer_state *state,
                           const struct nt_instruction *call)
{
    for (size_t i = 0; i < NT_ARGUMENT_REGISTERS; i++) {
        const struct nt_pointer value = state->registers[nt_argument_registers[i]];
        if (state->unread >> nt_argument_registers[i] & 1 && value.spaces == NT_SPACE_STATIC && value.exact)
            add_effect(flow, (struct nt_effect){NT_EFFECT_CONSTANT, call, {0}, value});
    }
}

static void run_call(struct flow *flow, struct nt_pointer_state *state, const struct nt_instruction *call)
{
    const struct nt_callee callee = call->callee;
    const int outlet = outlet_of(flow, call, callee);
    struct nt_pointer result = {0};
    if (call == flow->question->call)
        note_constants(flow, state, call);
    if (outlet == NT_OUTLET_RESULT) {
        result = block_of(flow, call);
    } else if (outlet >= 0 && outlet < NT_ARGUMENT_REGISTERS) {
        const struct nt_pointer address = state->registers[nt_argument_registers[outlet]];
        nt_pointer_state_store(state, address, block_of(flow, call));
        add_effect(flow, (struct nt_effect){NT_EFFECT_STORE, call, address, block_of(flow, call)});
    } else {
        pass_arguments(flow, state, call, callee);
        if (strstr(callee.name, "memset") || strstr(callee.name, "memcpy"))
            result = state->registers[NT_RDI];
    }
    nt_pointer_state_call(state, result);
}

static void note_test(struct flow *flow, const struct nt_pointer_state *state,
                      const struct nt_instruction *instruction)
{
    const struct nt_operand *first = &instruction->operands[0], *second = first + 1;
    const bool with_itself = instruction->mnemonic == ZYDIS_MNEMONIC_TEST &&
                             second->kind == NT_OPERAND_REGISTER && first->kind == NT_OPERAND_REGISTER &&
                             first->base == second->base;
    const bool with_zero = instruction->mnemonic == ZYDIS_MNEMONIC_CMP &&
                           second->kind == NT_OPERAND_IMMEDIATE && second->value == 0;
    const struct nt_pointer pointer = nt_pointer_state_read(state, first);
    if (instruction->mnemonic != ZYDIS_MNEMONIC_MOV)
        flow->tested = (with_itself || with_zero) && nt_pointer_is_start(pointer) ? pointer.blocks : 0;
}

static void run(struct flow *flow, struct nt_pointer_state *state, const struct nt_instruction *instruction)
{
    const struct nt_pointer top = state->registers[NT_RSP];
    const bool tail_call = instruction->control == NT_CONTROL_JUMP && nt_pointer_is_start(top) &&
                           nt_function_leaves(flow->question->function, instruction);
    if (instruction->control == NT_CONTROL_CALL || tail_call)
        run_call(flow, state, instruction);
    if (instruction->control == NT_CONTROL_RETURN || tail_call)
        add_effect(flow, (struct nt_effect){NT_EFFECT_RETURN, instruction, {0}, state->registers[NT_RAX]});
    if (instruction->control != NT_CONTROL_BRANCH)
        note_test(flow, state, instruction);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const struct nt_operand *operand = &instruction->operands[i];
        const struct nt_pointer address = nt_pointer_state_address(state, operand);
        if (operand->kind == NT_OPERAND_MEMORY && operand->read && address.spaces & NT_SPACE_ARGUMENTS)
            add_effect(flow, (struct nt_effect){NT_EFFECT_LOAD, instruction, address, {0}});
    }
    struct nt_cell store;
    if (nt_pointer_state_run(state, instruction, &store))
        add_effect(flow, (struct nt_effect){NT_EFFECT_STORE, instruction, store.address, store.value});
}

static void arrive(struct flow *flow, const struct nt_pointer_state *state, uint32_t from, uint32_t to)
{
    const struct nt_instruction *all = flow->question->function->instructions.items;
    bool changed = true;
    if (flow->states[to])
        changed = nt_pointer_state_merge(flow->states[to], state);
    else
        flow->states[to] = memcpy(nt_alloc(1, sizeof *state), state, sizeof *state);
    flow->changed |= changed && all[to].rank <= all[from].rank;
}

/* Runs from an instruction that has a state, until the next that does. */
static void run_stretch(struct flow *flow, uint32_t index)
{
    const struct nt_instruction *all = flow->question->function->instructions.items;
    struct nt_pointer_state state = *flow->states[index];
    for (flow->tested = 0;; index++) {
        const struct nt_instruction *instruction = &all[index];
        run(flow, &state, instruction);
        if (instruction->successors[1] != NT_NO_INSTRUCTION) {
            struct nt_pointer_state taken = state;
            if (instruction->mnemonic == ZYDIS_MNEMONIC_JZ)
                nt_pointer_state_forget(&taken, flow->tested);
            arrive(flow, &taken, index, instruction->successors[1]);
        }
        if (instruction->successors[0] == NT_NO_INSTRUCTION)
            return;
        if (instruction->mnemonic == ZYDIS_MNEMONIC_JNZ)
            nt_pointer_state_forget(&state, flow->tested);
        if (all[index + 1].jumped_to) {
            arrive(flow, &state, index, index + 1);
            return;
        }
    }
}

void nt_block_flow(const struct nt_flow_question *question, nt_effects *effects)
{
    const struct nt_function *function = question->function;
    const size_t count = function->instructions.count, first_effect = effects->count;
    struct flow flow = {question, effects, nt_alloc(count, sizeof(struct nt_pointer_state *)),
                        .changed = true};
    const size_t last_rank = question->alone ? NT_MIN(count, question->call->rank + HOME_REACH) : count;
    block_of(&flow, question->call);
    flow.states[0] = nt_alloc(1, sizeof **flow.states);
    nt_pointer_state_enter(flow.states[0]);
    /* Only the last sweep, in which the states have settled, gives the effects. */
    for (int sweep = 0; flow.changed && sweep < MOST_SWEEPS; sweep++) {
        flow.changed = false;
        effects->count = first_effect;
        for (size_t i = 0; i < last_rank; i++)
            if (flow.states[function->order[i]])
                run_stretch(&flow, function->order[i]);
    }
    for (size_t i = 0; i < count; i++)
        nt_free(flow.states[i]);
    nt_free(flow.states);
    nt_map_free(&flow.helpers);
    nt_map_free(&flow.blocks);
}
