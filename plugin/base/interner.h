/** Gives each distinct byte string a dense id, counted from 1. A zeroed interner is empty. */
#ifndef NT_BASE_INTERNER_H
#define NT_BASE_INTERNER_H

#include "base/map.h"
#include "base/vec.h"

struct nt_interned {
    char *bytes; /**< Followed by a NUL. */
    size_t size;
};

struct nt_interner {
    NT_VEC(struct nt_interned) keys; /**< Id n is item n - 1. */
    struct nt_map ids;
    NT_VEC(char *) chunks;
    char *spare; /**< The unused end of the newest chunk. */
    size_t spare_size;
};

/**
 * The id of @p bytes, which are copied if new; 0 when memory runs out. @p added, if not NULL, tells
 * whether they were new. A struct used as a key must have no padding, or have been cleared by memset.
 */
uint32_t nt_interner_add(struct nt_interner *interner, const void *bytes, size_t size, bool *added);

/** As nt_interner_add(), for text. NULL and "" give 0. */
uint32_t nt_interner_add_text(struct nt_interner *interner, const char *text);

/** The id of @p bytes, or 0. */
uint32_t nt_interner_find(const struct nt_interner *interner, const void *bytes, size_t size);

/** The bytes of @p id, aligned to 8, NUL-terminated and valid until the interner is freed; "" for no id. */
const void *nt_interner_get(const struct nt_interner *interner, uint32_t id);

void nt_interner_free(struct nt_interner *interner);

#endif
