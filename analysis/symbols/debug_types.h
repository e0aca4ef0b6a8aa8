/** What DWARF's types and locations say of an allocation, for code whose source is not at hand. */
#ifndef NT_SYMBOLS_DEBUG_TYPES_H
#define NT_SYMBOLS_DEBUG_TYPES_H

#include "symbols/code.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/** The outlet in the signature of @p function: a pointer to a pointer, or a pointer as its result. */
int nt_debug_signature_outlet(Dwarf_Die *function);

/** Where a block lies just after the call that allocated it. */
struct nt_block_home {
    uint64_t address; /**< Of the code at which the rest holds. */
    /** The result register and its first copy: general registers, or memory at a distance from one. */
    struct nt_operand holders[2];
    size_t holder_count;
    int64_t stack_offset; /**< Of the first cell that it goes to, from the return address; or 0. */
    bool descriptor;      /**< That cell may be the first of a Fortran array's descriptor. */
};

/** The name of the one pointer or array variable of @p scope that lies there, or NULL. */
const char *nt_debug_local_at(Dwarf_Die *scope, Dwarf_Die *function, const struct nt_block_home *home);

/**
 * How the caller of @p function reaches what that puts into its variable @p name, or with @p in_field into a
 * field of it: as an argument, as NT_OUTLET_THIS, or not at all.
 */
int nt_debug_variable_outlet(Dwarf_Die *function, const char *name, bool in_field);

#endif
