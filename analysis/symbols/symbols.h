/** Names for code and data, from the files that the run used. A file that has changed since is never used. */
#ifndef NT_SYMBOLS_SYMBOLS_H
#define NT_SYMBOLS_SYMBOLS_H

#include "catalog/catalog.h"

/**
 * Fills `places`, each frame's `place`, each region's `name` and `place`, and each static's `declared`.
 * A heap object gets a new stack where functions that made tail calls can be put back into it.
 * Whatever cannot be read gives coarser names and one note.
 */
void nt_symbols_name_catalog(struct nt_catalog *catalog);

struct nt_namer;

/** The same for the catalog of @p namer, which keeps the files open for the next time. */
void nt_symbols_name_with(struct nt_namer *namer);

struct nt_data_symbol {
    uint64_t value;
    uint64_t size;
    const char *name; /**< Demangled. */
};

/** The data of one module, by symbol. */
struct nt_data_symbols;

/** Never NULL: a module that cannot be read has no symbols, and a note in @p catalog says why. */
struct nt_data_symbols *nt_data_symbols_load(struct nt_catalog *catalog, uint32_t module);
void nt_data_symbols_destroy(struct nt_data_symbols *symbols); /**< Accepts NULL. */

/**
 * The symbol that holds @p value: an address as in the file, or an offset within the module's thread-local
 * block. Bytes without a symbol give their section, named as in "libm.so.6 .rodata"; failing that, NULL.
 * The result lives as long as @p symbols, and is the same pointer for the same symbol.
 */
const struct nt_data_symbol *nt_data_symbols_find(const struct nt_data_symbols *symbols, uint64_t value,
                                                  bool thread_local);

/**
 * Gives each symbol and section of at least @p least_size bytes that is not thread-local, and then NULL.
 * Start with `*cursor` at 0.
 */
const struct nt_data_symbol *nt_data_symbols_next(const struct nt_data_symbols *symbols, uint64_t least_size,
                                                  size_t *cursor);

#endif
