/** The words for the vocabulary's numbers. Those that JSON uses never change. */
#ifndef NT_QUERY_TERMS_H
#define NT_QUERY_TERMS_H

#include "catalog/catalog.h"
#include "machine/machine.h"

/** A term as a key in JSON, and in words. */
struct nt_term {
    const char *key;
    const char *words;
};

struct nt_term nt_ending_term(uint32_t ending);
/** Both are NULL for a tally that this version does not know. */
struct nt_term nt_tally_term(enum nt_tally tally);

/** "heap", "static", "stack", "mapping" or "unknown". */
const char *nt_object_kind_name(const struct nt_object *object);
const char *nt_allocator_name(uint32_t allocator); /**< Or NULL. */
const char *nt_thread_kind_name(uint32_t kind);
const char *nt_level_name(uint64_t level);
/** Its place in the order from the core outwards, which ends with the unknown level. */
size_t nt_level_distance(uint64_t level);
const char *nt_locality_name(enum nt_locality locality);

#endif
