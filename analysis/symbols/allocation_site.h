/** Judges one place of an allocation's stack, from its source, its machine code and its DWARF together. */
#ifndef NT_SYMBOLS_ALLOCATION_SITE_H
#define NT_SYMBOLS_ALLOCATION_SITE_H

#include "symbols/code.h"
#include "symbols/source_verdict.h"

/** What the places further in have shown of the function that a place calls. */
struct nt_inner_call {
    enum nt_callee_kind kind;
    int outlet; /**< NT_OUTLET_NONE if only the call itself can tell. */
    bool counts_registers;
};

struct nt_allocating_call {
    uint32_t instruction;
    uint32_t line;
    const void *scope; /**< Tells the inlined copies of a line apart. */
};

/** What is kept from one site to the next. A zeroed one is ready. */
struct nt_site_cache {
    struct nt_sources sources;
    struct nt_function function;
    const struct nt_binary *function_binary;
    NT_VEC(struct nt_allocating_call) allocating; /**< In that function; listed when needed. */
};

struct nt_allocation_site {
    struct nt_site_cache *cache;
    struct nt_binary *binary;
    uint64_t address; /**< Within the call. */
    const nt_scopes *scopes;
    size_t depth;               /**< The scope to judge. */
    struct nt_inner_call inner; /**< What that scope calls, */
    int call_outlet;            /**< and the outlet, in registers, of what the instruction calls. */
};

/** The site's call; its `source` is NULL if that is not at hand. */
struct nt_call_site nt_site_in_source(const struct nt_allocation_site *site);

/** The site's instruction, within the cache's function; NULL if that cannot be decoded. */
const struct nt_instruction *nt_site_call(const struct nt_allocation_site *site);

/** Whether the function is a wrapper. If so, @p as_callee describes it. */
bool nt_site_is_wrapper(const struct nt_allocation_site *site, struct nt_inner_call *as_callee);

/** The outlet, in registers, of the whole function that holds the site; NT_OUTLET_NONE unless a wrapper. */
int nt_site_outlet_by_code(const struct nt_allocation_site *site);

/** For nt_free(); NULL unless it is certain. */
char *nt_site_variable(const struct nt_allocation_site *site);

/** If the instruction at the site's address calls a library's allocator, the outlet of that. */
int nt_site_call_outlet(const struct nt_allocation_site *site);

void nt_site_cache_free(struct nt_site_cache *cache);

#endif
