/** A recipe is a few steps of arithmetic that turn a sample's registers into a data address. */
#ifndef NT_DECODE_RECIPE_H
#define NT_DECODE_RECIPE_H

#include "decode/instruction.h"

enum {
    NT_MAX_RECIPE_STEPS = 32,
    NT_STEP_USES_CONSTANT = UINT16_MAX,
};

/**
 * Combines the results of the earlier steps `left` and `right`, or `left` and `constant`. For a register
 * the constant is its number. A read takes `size` bytes at `left`; its constant is the function's start.
 */
struct nt_step {
    uint64_t constant;
    uint16_t left;
    uint16_t right;
    uint8_t operation; /**< enum nt_operation */
    uint8_t size;
};

struct nt_recipe {
    size_t count; /**< 0 if the address cannot be had. Otherwise the last step gives it. */
    struct nt_step steps[NT_MAX_RECIPE_STEPS];
};

uint64_t nt_operation_apply(enum nt_operation operation, uint64_t left, uint64_t right);

/** False if a step needs what the sample lacks, or a variable that is gone. @p count is at least 1. */
bool nt_recipe_follow(const struct nt_step *steps, size_t count, const struct nt_registers *registers,
                      const struct nt_process_image *image, uint64_t *address);

#endif
