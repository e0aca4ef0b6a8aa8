#include "decode/replay.h"

#include "base/compiler.h"

void nt_replay_reset(struct nt_replay *replay)
{
    nt_values_reset(&replay->values);
    replay->store_count = 0;
    nt_replay_rewind(replay);
}

void nt_replay_rewind(struct nt_replay *replay)
{
    for (unsigned number = 0; number < NT_REGISTER_COUNT; number++)
        replay->registers.of[number] = nt_values_register(&replay->values, number);
}

/** Accepts NT_NO_REGISTER, whose value is 0, and NT_UNSAMPLED_REGISTER. */
static nt_value_id value_of_register(struct nt_replay *replay, unsigned number)
{
    if (number < NT_REGISTER_COUNT)
        return replay->registers.of[number];
    return number == NT_NO_REGISTER ? nt_values_constant(&replay->values, 0) : NT_VALUE_UNKNOWN;
}

nt_value_id nt_replay_address(struct nt_replay *replay, const struct nt_operand *operand)
{
    struct nt_values *values = &replay->values;
    nt_value_id address = nt_values_combine_constant(
        values, NT_OPERATION_MULTIPLY, value_of_register(replay, operand->index), operand->scale);
    address = nt_values_combine(values, NT_OPERATION_ADD, value_of_register(replay, operand->base), address);
    address = nt_values_combine_constant(values, NT_OPERATION_ADD, address, operand->displacement);
    if (operand->is_32_bit)
        address = nt_values_extend(values, address, 4, false);
    if (operand->from_fs)
        address = nt_values_combine(values, NT_OPERATION_ADD, nt_values_fs_base(values), address);
    return address;
}

enum nt_knowledge nt_replay_knowledge(const struct nt_replay *replay, nt_value_id value)
{
    return replay->values.items[value].knowledge;
}

static struct nt_replayed_store *find_store(struct nt_replay *replay, nt_value_id address)
{
    for (size_t i = 0; i < replay->store_count; i++)
        if (replay->stores[i].address == address)
            return &replay->stores[i];
    return NULL;
}

static nt_value_id load(struct nt_replay *replay, const struct nt_access *access)
{
    const nt_value_id address = nt_replay_address(replay, &access->before);
    const struct nt_replayed_store *stored = find_store(replay, address);
    if (stored && stored->size >= access->size && nt_replay_knowledge(replay, stored->value) != NT_NOT_KNOWN)
        return stored->value;
    return nt_values_read(&replay->values, address, access->size, replay->frame_owner);
}

static void store(struct nt_replay *replay, const struct nt_access *access, nt_value_id value)
{
    const nt_value_id address = nt_replay_address(replay, &access->before);
    if (nt_replay_knowledge(replay, address) == NT_NOT_KNOWN)
        return;
    struct nt_replayed_store *stored = find_store(replay, address);
    if (!stored && replay->store_count < NT_COUNT_OF(replay->stores))
        stored = &replay->stores[replay->store_count++];
    if (stored)
        *stored = (struct nt_replayed_store){address, value, access->size};
}

static nt_value_id value_of(struct nt_replay *replay, const struct nt_instruction *instruction,
                            const struct nt_storage *storage)
{
    if (storage->kind == NT_STORAGE_CONSTANT)
        return nt_values_constant(&replay->values, storage->constant);
    if (storage->kind == NT_STORAGE_ADDRESS)
        return nt_replay_address(replay, &instruction->effect.address);
    const nt_value_id whole = storage->kind == NT_STORAGE_REGISTER ? replay->registers.of[storage->number]
                                                                   : load(replay, &instruction->accesses[0]);
    return nt_values_extend(&replay->values, whole, storage->size, storage->is_signed);
}

static nt_value_id result_of(struct nt_replay *replay, const struct nt_instruction *instruction)
{
    const struct nt_effect *effect = &instruction->effect;
    if (effect->operation == NT_OPERATION_UNKNOWN)
        return NT_VALUE_UNKNOWN;
    const nt_value_id left = value_of(replay, instruction, &effect->left);
    nt_value_id right = value_of(replay, instruction, &effect->right);
    if (effect->operation >= NT_OPERATION_SHIFT_LEFT) /* Only the low bits of a count are used. */
        right = nt_values_combine_constant(&replay->values, NT_OPERATION_AND, right,
                                           8U * effect->result.size - 1);
    const nt_value_id result = nt_values_combine(&replay->values, effect->operation, left, right);
    return nt_values_extend(&replay->values, result, effect->result.size, false);
}

static void forget_written(struct nt_replay *replay, const struct nt_instruction *instruction)
{
    for (unsigned number = 0; number < NT_REGISTER_COUNT; number++)
        if (instruction->writes >> number & 1)
            replay->registers.of[number] = NT_VALUE_UNKNOWN;
}

static bool sets_register(const struct nt_effect *effect)
{
    return effect->operation != NT_OPERATION_UNKNOWN && effect->result.kind == NT_STORAGE_REGISTER;
}

void nt_replay_run(struct nt_replay *replay, const struct nt_instruction *instruction)
{
    const struct nt_effect *effect = &instruction->effect;
    const nt_value_id result = result_of(replay, instruction);
    if (instruction->accesses[0].store)
        store(replay, &instruction->accesses[0],
              effect->result.kind == NT_STORAGE_MEMORY ? result : NT_VALUE_UNKNOWN);
    forget_written(replay, instruction);
    if (sets_register(effect))
        replay->registers.of[effect->result.number] = result;
}

/** A sum can be solved for its left register, if the right side outlives the instruction. */
static bool is_reversible(const struct nt_effect *effect)
{
    const bool right_remains =
        effect->right.kind == NT_STORAGE_CONSTANT ||
        (effect->right.kind == NT_STORAGE_REGISTER && effect->right.number != effect->result.number);
    return (effect->operation == NT_OPERATION_ADD || effect->operation == NT_OPERATION_SUBTRACT) &&
           sets_register(effect) && effect->left.kind == NT_STORAGE_REGISTER && effect->left.size == 8 &&
           right_remains;
}

void nt_replay_undo(struct nt_replay *replay, const struct nt_instruction *instruction)
{
    const struct nt_effect *effect = &instruction->effect;
    if (!is_reversible(effect)) {
        forget_written(replay, instruction);
        return;
    }
    const enum nt_operation inverse =
        effect->operation == NT_OPERATION_ADD ? NT_OPERATION_SUBTRACT : NT_OPERATION_ADD;
    const nt_value_id left =
        nt_values_combine(&replay->values, inverse, replay->registers.of[effect->result.number],
                          value_of(replay, instruction, &effect->right));
    forget_written(replay, instruction);
    nt_value_id *source = &replay->registers.of[effect->left.number];
    if (nt_replay_knowledge(replay, left) < nt_replay_knowledge(replay, *source))
        *source = left;
}
