/** Answers from DWARF. Units and functions are indexed when first asked for. */
#ifndef NT_SYMBOLS_DEBUG_INFO_H
#define NT_SYMBOLS_DEBUG_INFO_H

#include "base/error.h"
#include "base/vec.h"

#include <elfutils/libdw.h>

/** A position in the source. Its strings live as long as the debug information. */
struct nt_position {
    const char *file; /**< NULL if unknown. */
    uint32_t line;
    uint32_t column; /**< In bytes from 1; 0 if unknown. */
};

/** A function, or an inlined copy of one, and where in it an address lies. */
struct nt_scope {
    Dwarf_Die die;
    bool has_die;
    /** The linker's name, if there is one. For an outlined OpenMP body, its parent's. May be NULL. */
    const char *name;
    bool fortran;
    struct nt_position position;
};

/** The innermost first. */
typedef NT_VEC(struct nt_scope) nt_scopes;

struct nt_debug_info;

/** Borrows @p elf, which lies at @p path. NULL on failure. */
struct nt_debug_info *nt_debug_info_create(Elf *elf, const char *path, struct nt_error *error);
void nt_debug_info_destroy(struct nt_debug_info *info); /**< Accepts NULL. */

/** Whether something that was asked for could not be read. */
bool nt_debug_info_is_damaged(const struct nt_debug_info *info);

/** Replaces the items of @p scopes: none if no unit covers @p address. */
void nt_debug_info_scopes(struct nt_debug_info *info, uint64_t address, nt_scopes *scopes);

/** The position of the function that starts at @p address, rather than of its first statement. */
struct nt_position nt_debug_info_entry(struct nt_debug_info *info, uint64_t address);

/** Where the function or variable @p die is declared. */
struct nt_position nt_debug_info_declaration(struct nt_debug_info *info, Dwarf_Die *die);

/** Finds the static variable that starts at @p value, or the common block @p name. */
bool nt_debug_info_static(struct nt_debug_info *info, const char *name, uint64_t value, bool thread_local,
                          Dwarf_Die *die);

#endif
