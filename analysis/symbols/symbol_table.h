/** Symbols by address: of an ELF file, the kernel, or a JIT compiler. A zeroed table is empty. */
#ifndef NT_SYMBOLS_SYMBOL_TABLE_H
#define NT_SYMBOLS_SYMBOL_TABLE_H

#include "base/error.h"
#include "symbols/spans.h"

#include <gelf.h>

enum nt_symbol_class {
    NT_SYMBOL_CODE,
    NT_SYMBOL_DATA,
    NT_SYMBOL_THREAD_LOCAL,
    NT_SYMBOL_CLASS_COUNT
};

struct nt_symbol {
    uint64_t value;
    uint64_t size;
    const char *name; /**< As the linker knows it. */
    bool global;
};

struct nt_symbol_table {
    NT_VEC(struct nt_symbol) symbols;
    struct nt_spans spans;
    char *text; /**< Holds the names, unless they lie in an ELF file. */
};

/** Borrows the names from @p elf. False if its symbols are damaged; the table has those that are not. */
bool nt_symbol_table_read_elf(struct nt_symbol_table *table, Elf *elf, enum nt_symbol_class class);

/** Takes over @p listing, in the form of /proc/kallsyms. False if it shows no address. */
bool nt_symbol_table_take_kernel_listing(struct nt_symbol_table *table, char *listing,
                                         enum nt_symbol_class class);

/** Fails unless the running kernel is that of @p boot_id and shows its addresses. */
bool nt_symbol_table_read_kernel(struct nt_symbol_table *table, const char *boot_id,
                                 enum nt_symbol_class class, struct nt_error *error);

bool nt_symbol_table_read_perf_map(struct nt_symbol_table *table, const char *path, struct nt_error *error);

/** The symbol that holds @p value, never one that is merely near; or NULL. */
const struct nt_symbol *nt_symbol_table_find(const struct nt_symbol_table *table, uint64_t value);

void nt_symbol_table_free(struct nt_symbol_table *table);

#endif
