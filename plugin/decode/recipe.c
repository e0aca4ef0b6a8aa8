#include "decode/recipe.h"

#include <string.h>

enum {
    MAX_FRAME_SIZE = 1 << 20,
    LONGEST_CALL = 7,
    DIRECT_CALL_OPCODE = 0xe8,
    INDIRECT_CALL_OPCODE = 0xff,
    INDIRECT_CALL_EXTENSION = 2,
};

uint64_t nt_operation_apply(enum nt_operation operation, uint64_t left, uint64_t right)
{
    switch (operation) {
    case NT_OPERATION_ADD:
        return left + right;
    case NT_OPERATION_SUBTRACT:
        return left - right;
    case NT_OPERATION_MULTIPLY:
        return left * right;
    case NT_OPERATION_AND:
        return left & right;
    case NT_OPERATION_OR:
        return left | right;
    case NT_OPERATION_XOR:
        return left ^ right;
    case NT_OPERATION_SHIFT_LEFT:
        return left << right % 64;
    case NT_OPERATION_SHIFT_RIGHT:
        return left >> right % 64;
    case NT_OPERATION_SHIFT_RIGHT_SIGNED:
        return (uint64_t)((int64_t)left >> right % 64);
    default:
        return 0;
    }
}

static bool read_exactly(const struct nt_process_image *image, uint64_t address, void *out, size_t size)
{
    return image->read(image->context, address, out, size) == size;
}

/** Whether the bytes before @p return_address are a call that can have led to @p function. */
static bool may_have_called(uint64_t return_address, uint64_t function, const struct nt_process_image *image)
{
    uint8_t bytes[LONGEST_CALL];
    const uint8_t *end = bytes + sizeof bytes;
    if (!read_exactly(image, return_address - sizeof bytes, bytes, sizeof bytes))
        return false;
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    if (*(end - sizeof distance - 1) == DIRECT_CALL_OPCODE)
        return return_address + (uint64_t)distance == function;
    for (const uint8_t *call = bytes; call + 1 < end; call++)
        if (call[0] == INDIRECT_CALL_OPCODE && (call[1] >> 3 & 7) == INDIRECT_CALL_EXTENSION)
            return true;
    return false;
}

/** A sample is decoded late, when its function may have returned and left the frame to another. */
static bool frame_is_still_of(uint64_t function, const struct nt_registers *registers,
                              const struct nt_process_image *image)
{
    const uint64_t rbp = registers->general[NT_RBP];
    uint64_t return_address;
    return rbp - registers->general[NT_RSP] <= MAX_FRAME_SIZE &&
           read_exactly(image, rbp + 8, &return_address, sizeof return_address) &&
           may_have_called(return_address, function, image);
}

bool nt_recipe_follow(const struct nt_step *steps, size_t count, const struct nt_registers *registers,
                      const struct nt_process_image *image, uint64_t *address)
{
    uint64_t results[NT_MAX_RECIPE_STEPS], result = 0;
    bool frame_checked = false;
    for (size_t i = 0; i < count; i++) {
        const struct nt_step *step = &steps[i];
        switch (step->operation) {
        case NT_OPERATION_CONSTANT:
            result = step->constant;
            break;
        case NT_OPERATION_REGISTER:
            result = registers->general[step->constant];
            break;
        case NT_OPERATION_FS_BASE:
            result = registers->fs_base;
            if (!result)
                return false;
            break;
        case NT_OPERATION_READ_FRAME:
            if (!frame_checked && !frame_is_still_of(step->constant, registers, image))
                return false;
            frame_checked = true;
            /* fall through */
        case NT_OPERATION_READ_GLOBAL:
            result = 0;
            if (!read_exactly(image, results[step->left], &result, step->size))
                return false;
            break;
        default:
            result = nt_operation_apply(step->operation, results[step->left],
                                        step->right == NT_STEP_USES_CONSTANT ? step->constant
                                                                             : results[step->right]);
        }
        results[i] = result;
    }
    *address = result;
    return true;
}
