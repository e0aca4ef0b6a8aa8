/** A module of the run, opened for names. Each part of it is read when first asked for. */
#ifndef NT_SYMBOLS_BINARY_H
#define NT_SYMBOLS_BINARY_H

#include "catalog/catalog.h"
#include "symbols/debug_info.h"
#include "symbols/symbol_table.h"

struct nt_binary {
    struct nt_catalog *catalog;
    struct nt_module module;
    char *path;
    Elf *elf; /**< NULL unless it is an ELF file, and the one that ran. */
    struct timespec modified;
    bool system;
    bool fortran; /**< It links a Fortran runtime. */

    /* Private. */
    bool has_table[NT_SYMBOL_CLASS_COUNT];
    bool tried_debug_info;
    bool has_imports;
    bool has_implementations;
    void *image;
    Elf *debug_elf;
    char *debug_path;
    struct nt_symbol_table tables[NT_SYMBOL_CLASS_COUNT];
    struct nt_debug_info *debug_info;
    struct nt_map imports;         /**< The name that the loader resolves each slot of the GOT to. */
    struct nt_map implementations; /**< The name of each function that an indirect one resolves to. */
};

/** Never NULL: a module that cannot be read has no symbols, and a note in @p catalog says why. */
struct nt_binary *nt_binary_open(struct nt_catalog *catalog, uint32_t module);
void nt_binary_close(struct nt_binary *binary); /**< Accepts NULL. */

const struct nt_symbol_table *nt_binary_symbols(struct nt_binary *binary, enum nt_symbol_class class);

/** NULL without any, and for system libraries, whose debug files are large and whose lines help no user. */
struct nt_debug_info *nt_binary_debug_info(struct nt_binary *binary);

/** The symbol whose address the loader puts at @p slot, or NULL. */
const char *nt_binary_import(struct nt_binary *binary, uint64_t slot);

/**
 * The indirect function, such as memcpy, of which the code that starts at @p start is the version for this
 * CPU; or NULL. It is known for the libraries that numatrace itself has loaded.
 */
const char *nt_binary_implemented(struct nt_binary *binary, uint64_t start);

#endif
