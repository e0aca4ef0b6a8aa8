/** Growable arrays. A zeroed vector is empty; growing one moves its items. */
#ifndef NT_BASE_VEC_H
#define NT_BASE_VEC_H

#include "base/memory.h"

#include <stdbool.h>
#include <stddef.h>

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression): for types and pointers
#define NT_VEC(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/** Makes room for @p wanted items in all. False when memory runs out. */
#define NT_VEC_RESERVE(vec, wanted) \
    nt_vec_reserve(&(vec)->items, &(vec)->capacity, (wanted), sizeof *(vec)->items)

/** Appends @p added zeroed items and gives the first, or NULL when memory runs out. */
#define NT_VEC_EXTEND(vec, added)                                                                     \
    ((__typeof__((vec)->items))nt_vec_extend(&(vec)->items, &(vec)->count, &(vec)->capacity, (added), \
                                             sizeof *(vec)->items))

#define NT_VEC_PUSH(vec) NT_VEC_EXTEND(vec, 1)

/** Appends a value. False when memory runs out. */
#define NT_VEC_APPEND(vec, ...)                                               \
    (NT_VEC_RESERVE(vec, (vec)->count + 1)                                    \
         ? ((vec)->items[(vec)->count] = (__VA_ARGS__), ++(vec)->count, true) \
         : false)

#define NT_VEC_FREE(vec) (nt_free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/** Runs a statement with the pointer @p item on each item. The vector must not grow meanwhile. */
#define NT_VEC_EACH(item, vec) \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

/* For the macros only. @p items_field is the address of the vector's `items`. */
bool nt_vec_reserve(void *items_field, size_t *capacity, size_t wanted, size_t item_size);
void *nt_vec_extend(void *items_field, size_t *count, size_t *capacity, size_t added, size_t item_size);

#endif
