#include "symbols/debug_types.h"

#include "symbols/callees.h"

#include <dwarf.h>
#include <string.h>

enum {
    DEEPEST_BLOCK = 32,
    DEEPEST_BASE = 8,
};

/* Moves @p die to its type, without typedefs and qualifiers, and gives that type's tag; 0 for void. */
static int follow_type(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), die) ||
        dwarf_peel_type(die, die) != 0)
        return 0;
    return dwarf_tag(die);
}

int nt_debug_signature_outlet(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *function, parameter;
    dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin);
    int index = 0;
    for (int result = dwarf_child(&origin, &parameter); result == 0;
         result = dwarf_siblingof(&parameter, &parameter)) {
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter || dwarf_hasattr(&parameter, DW_AT_artificial))
            continue;
        Dwarf_Die type = parameter;
        const int outer = follow_type(&type);
        const bool indirect = outer == DW_TAG_pointer_type || outer == DW_TAG_reference_type;
        if (indirect && follow_type(&type) == DW_TAG_pointer_type)
            return index;
        index++;
    }
    return follow_type(&origin) == DW_TAG_pointer_type ? NT_OUTLET_RESULT : NT_OUTLET_NONE;
}

static bool has_name(Dwarf_Die *die, const char *name)
{
    const char *own = dwarf_diename(die);
    return own && strcmp(own, name) == 0;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_BASE
static bool has_member(Dwarf_Die *class, const char *name, unsigned depth)
{
    Dwarf_Die die;
    for (int result = dwarf_child(class, &die); result == 0; result = dwarf_siblingof(&die, &die)) {
        Dwarf_Die base = die;
        if (dwarf_tag(&die) == DW_TAG_member && has_name(&die, name))
            return !dwarf_hasattr(&die, DW_AT_declaration); /* Else it is static. */
        if (dwarf_tag(&die) == DW_TAG_inheritance && depth < DEEPEST_BASE && follow_type(&base) &&
            has_member(&base, name, depth + 1))
            return true;
    }
    return false;
}

int nt_debug_variable_outlet(Dwarf_Die *function, const char *name, bool in_field)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *function, parameter;
    dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin);
    int index = 0, outlet = NT_OUTLET_NONE;
    for (int result = dwarf_child(&origin, &parameter); result == 0;
         result = dwarf_siblingof(&parameter, &parameter)) {
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter)
            continue;
        Dwarf_Die type = parameter;
        const int outer = follow_type(&type);
        const int inner = outer == DW_TAG_pointer_type ? follow_type(&type) : 0;
        if (has_name(&parameter, "this") && inner && has_member(&type, name, 0))
            outlet = NT_OUTLET_THIS;
        if (dwarf_hasattr_integrate(&parameter, DW_AT_artificial))
            continue;
        if (has_name(&parameter, name))
            return outer == DW_TAG_reference_type || inner == DW_TAG_pointer_type || (inner && in_field)
                       ? index
                       : NT_OUTLET_NONE;
        index++;
    }
    return outlet;
}

static const Dwarf_Op *location_at(Dwarf_Die *die, unsigned name, uint64_t address)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    return dwarf_getlocation_addr(dwarf_attr(die, name, &attribute), address, &operations, &count, 1) == 1 &&
                   count == 1
               ? operations
               : NULL;
}

struct search {
    const struct nt_block_home *home;
    int64_t frame_base; /* From the return address; 0 if unknown. */
    const char *name;
    unsigned matches;
};

static bool lies_at_home(const struct search *search, Dwarf_Die *variable)
{
    static const uint8_t dwarf_numbers[NT_REGISTER_COUNT] = {0, 2, 1,  3,  7,  6,  4,  5,
                                                             8, 9, 10, 11, 12, 13, 14, 15};
    const struct nt_block_home *home = search->home;
    const Dwarf_Op *location = location_at(variable, DW_AT_location, home->address);
    if (!location)
        return false;
    for (size_t i = 0; i < home->holder_count; i++) {
        const struct nt_operand *holder = &home->holders[i];
        const bool in_memory = holder->kind == NT_OPERAND_MEMORY;
        if (location->atom == (in_memory ? DW_OP_breg0 : DW_OP_reg0) + dwarf_numbers[holder->base] &&
            (!in_memory || location->number == (uint64_t)holder->value))
            return true;
    }
    return location->atom == DW_OP_fbreg && home->stack_offset && search->frame_base &&
           location->number + (uint64_t)search->frame_base == (uint64_t)home->stack_offset;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_BLOCK
static void search_block(struct search *search, Dwarf_Die *block, unsigned depth)
{
    Dwarf_Die die;
    for (int result = dwarf_child(block, &die); result == 0; result = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_lexical_block && depth < DEEPEST_BLOCK)
            search_block(search, &die, depth + 1);
        Dwarf_Die type = die;
        const int type_tag = tag == DW_TAG_variable ? follow_type(&type) : 0;
        const bool is_array = type_tag == DW_TAG_array_type && search->home->descriptor;
        if ((type_tag == DW_TAG_pointer_type || is_array) && lies_at_home(search, &die)) {
            search->name = dwarf_diename(&die);
            search->matches++;
        }
    }
}

const char *nt_debug_local_at(Dwarf_Die *scope, Dwarf_Die *function, const struct nt_block_home *home)
{
    struct search search = {.home = home};
    const Dwarf_Op *base = location_at(function, DW_AT_frame_base, home->address);
    /* The caller's stack pointer lies just above the return address, and the saved rbp just below. */
    if (base && (base->atom == DW_OP_call_frame_cfa || base->atom == DW_OP_reg6))
        search.frame_base = base->atom == DW_OP_call_frame_cfa ? 8 : -8;
    search_block(&search, scope, 0);
    return search.matches == 1 ? search.name : NULL;
}
