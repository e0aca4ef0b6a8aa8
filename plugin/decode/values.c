#include "decode/values.h"

#include "base/compiler.h"

enum {
    FRAME_REACH = 1 << 16, /* Slots further from rbp belong to arrays, which are not read. */
};

void nt_values_reset(struct nt_values *values)
{
    values->items[NT_VALUE_UNKNOWN] = (struct nt_value){.knowledge = NT_NOT_KNOWN};
    values->count = 1;
}

static nt_value_id intern(struct nt_values *values, struct nt_value value)
{
    for (size_t id = 1; id < values->count; id++) {
        const struct nt_step *step = &values->items[id].step;
        if (step->constant == value.step.constant && step->left == value.step.left &&
            step->right == value.step.right && step->operation == value.step.operation &&
            step->size == value.step.size)
            return (nt_value_id)id;
    }
    if (values->count == NT_MAX_VALUES)
        return NT_VALUE_UNKNOWN;
    values->items[values->count] = value;
    return (nt_value_id)values->count++;
}

nt_value_id nt_values_constant(struct nt_values *values, uint64_t constant)
{
    return intern(values,
                  (struct nt_value){.step = {.operation = NT_OPERATION_CONSTANT, .constant = constant}});
}

nt_value_id nt_values_register(struct nt_values *values, unsigned number)
{
    return intern(values, (struct nt_value){.step = {.operation = NT_OPERATION_REGISTER, .constant = number},
                                            .registers = (uint16_t)(1U << number)});
}

nt_value_id nt_values_fs_base(struct nt_values *values)
{
    return intern(values, (struct nt_value){.step = {.operation = NT_OPERATION_FS_BASE}});
}

static bool adds_constant(const struct nt_step *step)
{
    return step->operation == NT_OPERATION_ADD && step->right == NT_STEP_USES_CONSTANT;
}

nt_value_id nt_values_combine_constant(struct nt_values *values, enum nt_operation operation,
                                       nt_value_id left, uint64_t right)
{
    const struct nt_step *inner = &values->items[left].step;
    if (inner->operation == NT_OPERATION_CONSTANT)
        return nt_values_constant(values, nt_operation_apply(operation, inner->constant, right));
    if (operation == NT_OPERATION_SUBTRACT) {
        operation = NT_OPERATION_ADD;
        right = -right;
    }
    /* Offsets are summed, so that one place in memory has one formula. */
    if (operation == NT_OPERATION_ADD && adds_constant(inner)) {
        left = inner->left;
        right += inner->constant;
    }
    if ((operation == NT_OPERATION_ADD && right == 0) || (operation == NT_OPERATION_MULTIPLY && right == 1))
        return left;
    struct nt_value value = values->items[left];
    value.step = (struct nt_step){
        .operation = (uint8_t)operation, .left = left, .right = NT_STEP_USES_CONSTANT, .constant = right};
    return intern(values, value);
}

nt_value_id nt_values_combine(struct nt_values *values, enum nt_operation operation, nt_value_id left,
                              nt_value_id right)
{
    const struct nt_value *first = &values->items[left], *second = &values->items[right];
    if (second->step.operation == NT_OPERATION_CONSTANT)
        return nt_values_combine_constant(values, operation, left, second->step.constant);
    if (first->step.operation == NT_OPERATION_CONSTANT && operation == NT_OPERATION_ADD)
        return nt_values_combine_constant(values, operation, right, first->step.constant);
    return intern(values, (struct nt_value){
                              .step = {.operation = (uint8_t)operation, .left = left, .right = right},
                              .registers = first->registers | second->registers,
                              .knowledge = NT_MAX(first->knowledge, second->knowledge),
                          });
}

nt_value_id nt_values_extend(struct nt_values *values, nt_value_id value, unsigned size, bool is_signed)
{
    if (size == 0 || size >= 8)
        return value;
    const unsigned spare_bits = 64 - 8 * size;
    if (!is_signed)
        return nt_values_combine_constant(values, NT_OPERATION_AND, value, UINT64_MAX >> spare_bits);
    const nt_value_id raised = nt_values_combine_constant(values, NT_OPERATION_SHIFT_LEFT, value, spare_bits);
    return nt_values_combine_constant(values, NT_OPERATION_SHIFT_RIGHT_SIGNED, raised, spare_bits);
}

static bool is_frame_slot(const struct nt_values *values, const struct nt_step *address)
{
    const struct nt_step *base = &values->items[address->left].step;
    return adds_constant(address) && base->operation == NT_OPERATION_REGISTER && base->constant == NT_RBP &&
           address->constant + FRAME_REACH < 2 * (uint64_t)FRAME_REACH;
}

nt_value_id nt_values_read(struct nt_values *values, nt_value_id address, unsigned size, uint64_t frame_owner)
{
    const struct nt_step *place = &values->items[address].step;
    struct nt_step read = {.left = address, .right = NT_STEP_USES_CONSTANT, .size = (uint8_t)size};
    if (size > sizeof(uint64_t))
        return NT_VALUE_UNKNOWN;
    if (place->operation == NT_OPERATION_CONSTANT) {
        read.operation = NT_OPERATION_READ_GLOBAL;
    } else if (frame_owner && is_frame_slot(values, place)) {
        read.operation = NT_OPERATION_READ_FRAME;
        read.constant = frame_owner;
    } else {
        return NT_VALUE_UNKNOWN;
    }
    return intern(values, (struct nt_value){.step = read, .knowledge = NT_KNOWN_FROM_VARIABLES});
}

void nt_values_write_recipe(const struct nt_values *values, nt_value_id value, struct nt_recipe *recipe)
{
    recipe->count = 0;
    if (values->items[value].knowledge == NT_NOT_KNOWN)
        return;

    /* A step without sources names id 0 for them, which is never written. */
    bool needed[NT_MAX_VALUES] = {false};
    needed[value] = true;
    for (size_t id = value; id > 0; id--) {
        const struct nt_step *step = &values->items[id].step;
        needed[step->left] |= needed[id];
        if (step->right != NT_STEP_USES_CONSTANT)
            needed[step->right] |= needed[id];
    }

    uint8_t positions[NT_MAX_VALUES] = {0};
    size_t count = 0;
    for (size_t id = 1; id <= value; id++) {
        if (!needed[id])
            continue;
        if (count == NT_MAX_RECIPE_STEPS)
            return;
        struct nt_step step = values->items[id].step;
        step.left = positions[step.left];
        if (step.right != NT_STEP_USES_CONSTANT)
            step.right = positions[step.right];
        positions[id] = (uint8_t)count;
        recipe->steps[count++] = step;
    }
    recipe->count = count;
}
