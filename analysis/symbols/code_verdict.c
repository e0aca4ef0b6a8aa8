#include "symbols/code_verdict.h"

#include "symbols/callees.h"

static bool is_store(const struct nt_effect *effect)
{
    return effect->kind == NT_EFFECT_STORE;
}

static bool links_blocks(const struct nt_effect *effect)
{
    return is_store(effect) && effect->address.blocks && effect->value.blocks;
}

/* The own block, the tables of row pointers that lead to it, and their other rows: all one array of several
 * dimensions. Unlike a structure of arrays, a table is filled by a loop. */
static uint16_t family_of(const nt_effects *effects)
{
    uint16_t tables = 0, family = NT_OWN_BLOCK;
    NT_VEC_EACH (effect, effects)
        if (links_blocks(effect) && effect->instruction->in_loop)
            tables |= effect->address.blocks;
    for (uint16_t before = 0; family != before;) {
        before = family;
        NT_VEC_EACH (effect, effects) {
            const uint16_t linked = effect->address.blocks | effect->value.blocks;
            if (links_blocks(effect) && effect->address.blocks & tables && linked & family)
                family |= linked;
        }
    }
    return family;
}

/* Stores outside loops only write a header, if the block is handed out from further on. */
static bool initialises(const nt_effects *effects, uint16_t family, bool has_header)
{
    NT_VEC_EACH (effect, effects) {
        if (effect->kind == NT_EFFECT_FORK ||
            (effect->kind == NT_EFFECT_PASS && effect->value.blocks & family && !has_header))
            return true;
        if (is_store(effect) && effect->address.blocks & family && !(effect->value.blocks & family) &&
            (effect->instruction->in_loop || !has_header))
            return true;
    }
    return false;
}

static bool is_argument_cell(struct nt_pointer address)
{
    const unsigned spaces = address.spaces;
    return !address.blocks && nt_pointer_is_start(address) && spaces & NT_SPACE_ARGUMENTS &&
           (spaces & (spaces - 1)) == 0;
}

/* The outlet that @p effect sends blocks to, if any. */
static int outlet_of(const struct nt_effect *effect)
{
    if (effect->kind == NT_EFFECT_RETURN)
        return NT_OUTLET_RESULT;
    return is_store(effect) && is_argument_cell(effect->address) ? __builtin_ctz(effect->address.spaces)
                                                                 : NT_OUTLET_NONE;
}

/* Whether the argument points to a structure, of which the block's cell is merely the first field. */
static bool has_other_fields(const nt_effects *effects, int argument)
{
    NT_VEC_EACH (effect, effects)
        if (effect->address.spaces == 1U << argument && !effect->address.blocks && effect->address.exact &&
            effect->address.offset != 0)
            return true;
    return false;
}

/* Whether @p effect keeps a block in a variable or field. A table of all blocks is mere bookkeeping. */
static bool keeps(const struct nt_effect *effect)
{
    const struct nt_pointer address = effect->address;
    const bool table = address.spaces & NT_SPACE_STATIC && !address.exact;
    return is_store(effect) && !(address.spaces & NT_SPACE_STACK) && !address.blocks && !table;
}

/* A result that is also stored through an argument is often just a leftover in the register. */
static int find_outlet(const nt_effects *effects, uint16_t family)
{
    int outlet = NT_OUTLET_NONE;
    NT_VEC_EACH (effect, effects)
        if (effect->value.blocks & family)
            outlet = NT_MAX(outlet, outlet_of(effect));
    return outlet;
}

int nt_code_wrapper_outlet(const nt_effects *effects, bool descriptors)
{
    uint16_t family = family_of(effects);
    const int outlet = find_outlet(effects, family);
    if (outlet == NT_OUTLET_NONE || (outlet >= 0 && !descriptors && has_other_fields(effects, outlet)))
        return NT_OUTLET_NONE;
    /* Calls whose blocks take the same outlet are alternatives: a retry, or another allocator. */
    bool has_header = false;
    NT_VEC_EACH (effect, effects) {
        if (outlet_of(effect) != outlet || !effect->value.blocks)
            continue;
        family |= effect->value.blocks;
        has_header |= !nt_pointer_is_start(effect->value);
    }
    NT_VEC_EACH (effect, effects)
        if (keeps(effect) && outlet_of(effect) != outlet && effect->value.blocks & ~(has_header ? family : 0))
            return NT_OUTLET_NONE;
    return initialises(effects, family, has_header) ? NT_OUTLET_NONE : outlet;
}

bool nt_code_only_allocates(const nt_effects *effects)
{
    const uint16_t family = family_of(effects);
    NT_VEC_EACH (effect, effects)
        if (keeps(effect) && effect->value.blocks & ~family)
            return false;
    return !initialises(effects, family, false);
}

struct nt_pointer nt_code_first_home(const nt_effects *effects, uint8_t space)
{
    NT_VEC_EACH (effect, effects)
        if (is_store(effect) && effect->value.blocks == NT_OWN_BLOCK && nt_pointer_is_start(effect->value) &&
            effect->address.spaces == space && effect->address.exact && !effect->address.blocks)
            return effect->address;
    return (struct nt_pointer){0};
}
