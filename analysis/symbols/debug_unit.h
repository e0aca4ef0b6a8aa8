/** The index of one compilation unit: its functions and static variables by address. */
#ifndef NT_SYMBOLS_DEBUG_UNIT_H
#define NT_SYMBOLS_DEBUG_UNIT_H

#include "base/map.h"
#include "symbols/spans.h"

#include <elfutils/libdw.h>

/** An inlined copy of a function. */
struct nt_inlined {
    Dwarf_Die die;
    size_t caller; /**< 1 + the index of the copy that holds this one, or 0. */
};

struct nt_debug_function {
    Dwarf_Die die;
    bool expanded;
    NT_VEC(struct nt_inlined) inlined;
    struct nt_spans inlined_spans;
};

struct nt_debug_unit {
    Dwarf_Die die; /**< Has the lines. */
    bool indexed;
    bool damaged;
    bool fortran;
    const char *main_program;                   /**< Its name, if this unit has Fortran's. */
    NT_VEC(struct nt_debug_function) functions; /**< Also those that exist only inlined. */
    struct nt_spans function_spans;
    NT_VEC(Dwarf_Die) common_blocks; /**< Known by name, as they often have no location. */
    NT_VEC(Dwarf_Die) statics;
    struct nt_map static_indices[2]; /**< By value; the second is for thread-local ones. */
};

/** Adds the code of @p die to @p spans. False if its ranges are damaged. */
bool nt_spans_add_die(struct nt_spans *spans, Dwarf_Die *die, size_t item);

/** Does nothing the second time. */
void nt_debug_unit_index(struct nt_debug_unit *unit);

/** The function that holds @p address, with its inlined copies indexed; or NULL. */
const struct nt_debug_function *nt_debug_unit_function(struct nt_debug_unit *unit, uint64_t address);

void nt_debug_unit_free(struct nt_debug_unit *unit);

#endif
