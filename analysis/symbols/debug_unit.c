#include "symbols/debug_unit.h"

#include "base/text.h"

#include <dwarf.h>
#include <sys/stat.h>

enum {
    DEEPEST_NESTING = 200
};

bool nt_spans_add_die(struct nt_spans *spans, Dwarf_Die *die, size_t item)
{
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
        if (start > 1) /* The linker leaves code that it discarded at 0 or 1. */
            nt_spans_add(spans, start, end, item);
    return next == 0;
}

/* Moves to the first child of @p parent, or with NULL to the next sibling. */
static bool advance(struct nt_debug_unit *unit, Dwarf_Die *parent, Dwarf_Die *die)
{
    const void *before = parent ? parent->addr : die->addr;
    const int result = parent ? dwarf_child(parent, die) : dwarf_siblingof(die, die);
    const bool moved = result == 0 && die->addr > before;
    unit->damaged |= !moved && result != 1;
    return moved;
}

static bool static_value(Dwarf_Die *die, uint64_t *value, bool *thread_local)
{
    Dwarf_Attribute location, indirect;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(die, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count == 0 || count > 2)
        return false;
    const uint8_t first = operations[0].atom, last = operations[count - 1].atom;
    *thread_local = last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address;
    *value = operations[0].number;
    if (count == 2 && !*thread_local)
        return false;
    if (first == DW_OP_addrx || first == DW_OP_GNU_addr_index)
        return dwarf_getlocation_attr(&location, operations, &indirect) == 0 &&
               dwarf_formaddr(&indirect, value) == 0;
    return first == DW_OP_addr || (*thread_local && (first == DW_OP_const4u || first == DW_OP_const8u));
}

static void add_static(struct nt_debug_unit *unit, Dwarf_Die *die)
{
    uint64_t value;
    bool thread_local;
    if (!static_value(die, &value, &thread_local) || nt_map_find(&unit->static_indices[thread_local], value))
        return;
    *nt_map_insert(&unit->static_indices[thread_local], value) = unit->statics.count;
    *NT_VEC_PUSH(&unit->statics) = *die;
}

static void add_function(struct nt_debug_unit *unit, Dwarf_Die *die)
{
    unit->damaged |= !nt_spans_add_die(&unit->function_spans, die, unit->functions.count);
    NT_VEC_PUSH(&unit->functions)->die = *die;
    if (unit->fortran && dwarf_hasattr(die, DW_AT_main_subprogram))
        unit->main_program = dwarf_diename(die);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NESTING
static void index_children(struct nt_debug_unit *unit, Dwarf_Die *parent, bool local, unsigned depth)
{
    Dwarf_Die die;
    for (bool more = depth < DEEPEST_NESTING && advance(unit, parent, &die); more;
         more = advance(unit, NULL, &die)) {
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
            if (!dwarf_hasattr(&die, DW_AT_declaration)) {
                add_function(unit, &die);
                index_children(unit, &die, true, depth + 1);
            }
            break;
        case DW_TAG_variable:
            add_static(unit, &die);
            break;
        case DW_TAG_common_block:
            *NT_VEC_PUSH(&unit->common_blocks) = die;
            break;
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
            if (local) /* Only local classes, lambdas among them, hold their functions' code. */
                index_children(unit, &die, local, depth + 1);
            break;
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_lexical_block:
            index_children(unit, &die, local, depth + 1);
            break;
        default:
            break;
        }
    }
}

/* libdw opens a .dwo file in a way that would wait on a FIFO. */
static bool has_split_file(Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));
    if (!name)
        name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    const char *directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    if (!name)
        return false;
    char *path = *name == '/' || !directory ? nt_text_copy(name) : nt_text_format("%s/%s", directory, name);
    struct stat status;
    const bool regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    nt_free(path);
    return regular;
}

static bool is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

void nt_debug_unit_index(struct nt_debug_unit *unit)
{
    if (unit->indexed)
        return;
    unit->indexed = true;
    Dwarf_Die root = unit->die, split;
    if (has_split_file(&root) && dwarf_cu_info(root.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
        split.addr)
        root = split;
    unit->fortran = is_fortran(dwarf_srclang(&root));
    index_children(unit, &root, false, 0);
    nt_spans_sort(&unit->function_spans);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NESTING
static void index_inlined(struct nt_debug_unit *unit, struct nt_debug_function *function, Dwarf_Die *parent,
                          size_t caller, unsigned depth)
{
    Dwarf_Die die;
    for (bool more = depth < DEEPEST_NESTING && advance(unit, parent, &die); more;
         more = advance(unit, NULL, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine) {
            unit->damaged |= !nt_spans_add_die(&function->inlined_spans, &die, function->inlined.count);
            *NT_VEC_PUSH(&function->inlined) = (struct nt_inlined){die, caller};
            index_inlined(unit, function, &die, function->inlined.count, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            index_inlined(unit, function, &die, caller, depth + 1);
        }
    }
}

const struct nt_debug_function *nt_debug_unit_function(struct nt_debug_unit *unit, uint64_t address)
{
    nt_debug_unit_index(unit);
    const struct nt_span *span = nt_spans_find(&unit->function_spans, address);
    if (!span)
        return NULL;
    struct nt_debug_function *function = &unit->functions.items[span->item];
    if (!function->expanded) {
        function->expanded = true;
        index_inlined(unit, function, &function->die, 0, 0);
        nt_spans_sort(&function->inlined_spans);
    }
    return function;
}

void nt_debug_unit_free(struct nt_debug_unit *unit)
{
    NT_VEC_EACH (function, &unit->functions) {
        NT_VEC_FREE(&function->inlined);
        nt_spans_free(&function->inlined_spans);
    }
    NT_VEC_FREE(&unit->functions);
    nt_spans_free(&unit->function_spans);
    NT_VEC_FREE(&unit->common_blocks);
    NT_VEC_FREE(&unit->statics);
    nt_map_free(&unit->static_indices[false]);
    nt_map_free(&unit->static_indices[true]);
}
