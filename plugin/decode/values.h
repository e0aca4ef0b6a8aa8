/** Symbolic values: formulas over a sample's registers. Equal formulas have equal ids. */
#ifndef NT_DECODE_VALUES_H
#define NT_DECODE_VALUES_H

#include "decode/recipe.h"

typedef uint16_t nt_value_id;

enum {
    NT_VALUE_UNKNOWN = 0, /**< The id of whatever has no formula. */
    NT_MAX_VALUES = 768,
};

/** From best to worst. */
enum nt_knowledge {
    NT_KNOWN_FROM_REGISTERS,
    NT_KNOWN_FROM_VARIABLES,
    NT_NOT_KNOWN,
};

struct nt_value {
    struct nt_step step; /**< Its `left` and `right` are ids. */
    uint16_t registers;  /**< A bit for each sampled register in the formula. */
    uint8_t knowledge;   /**< enum nt_knowledge */
};

/** A value only refers to values with lower ids. When the table is full, new values are unknown. */
struct nt_values {
    size_t count;
    struct nt_value items[NT_MAX_VALUES];
};

void nt_values_reset(struct nt_values *values);

nt_value_id nt_values_constant(struct nt_values *values, uint64_t constant);
nt_value_id nt_values_register(struct nt_values *values, unsigned number);
nt_value_id nt_values_fs_base(struct nt_values *values);
nt_value_id nt_values_combine(struct nt_values *values, enum nt_operation operation, nt_value_id left,
                              nt_value_id right);
nt_value_id nt_values_combine_constant(struct nt_values *values, enum nt_operation operation,
                                       nt_value_id left, uint64_t right);

/** The low @p size bytes of @p value, extended to 64 bits. */
nt_value_id nt_values_extend(struct nt_values *values, nt_value_id value, unsigned size, bool is_signed);

/**
 * What memory holds at @p address. That is known only for a global, or for a slot of the rbp frame of the
 * function that starts at @p frame_owner, which is 0 if it has no such frame.
 */
nt_value_id nt_values_read(struct nt_values *values, nt_value_id address, unsigned size,
                           uint64_t frame_owner);

/** The steps that compute @p value; none if it is not known or takes too many. */
void nt_values_write_recipe(const struct nt_values *values, nt_value_id value, struct nt_recipe *recipe);

#endif
