/** What the steps of nt_symbols_name_catalog() share: the open modules, and the places of addresses. */
#ifndef NT_SYMBOLS_NAMER_H
#define NT_SYMBOLS_NAMER_H

#include "symbols/binary.h"

struct nt_namer {
    struct nt_catalog *catalog;
    struct nt_binary **binaries; /**< By module. */
    struct nt_interner places;   /**< Id 1 is the row `first_place`. */
    size_t first_place;
    struct nt_interner raw_names;
    NT_VEC(nt_string) names; /**< Demangled, by raw name. */
};

void nt_namer_init(struct nt_namer *namer, struct nt_catalog *catalog);
void nt_namer_deinit(struct nt_namer *namer);

/** Adds a row to the catalog's modules, and gives it. */
uint32_t nt_namer_add_module(struct nt_namer *namer, const struct nt_module *module);

struct nt_binary *nt_namer_binary(struct nt_namer *namer, uint32_t module);

/** Replaces the items of @p scopes with the best that DWARF and the symbols tell: always at least one. */
void nt_namer_scopes(struct nt_namer *namer, struct nt_binary *binary, uint64_t address, nt_scopes *scopes);

/** The place of one scope, as yet outside the catalog and without its caller. */
struct nt_place nt_namer_describe(struct nt_namer *namer, const struct nt_binary *binary,
                                  const struct nt_scope *scope);

/** The row of @p place, which is added if new. */
uint32_t nt_namer_add_place(struct nt_namer *namer, const struct nt_place *place);

/** Adds the chain of places for @p scopes, and gives the innermost. */
uint32_t nt_namer_add_scopes(struct nt_namer *namer, const struct nt_binary *binary, const nt_scopes *scopes);

/** Adds new rows for @p frames, of which the first is the innermost and the last is called by @p caller. */
uint32_t nt_namer_add_stack(struct nt_namer *namer, const struct nt_frame *frames, size_t count,
                            uint32_t caller);

#endif
