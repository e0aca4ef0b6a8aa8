/**
 * The allocator of all numatrace code. The link chooses one of these:
 *
 * - runtime/private_heap.c, inside the user's program. It leaves the program's malloc alone and returns
 *   NULL when memory runs out, so code in plugin/, ompt/ and pmpi/ checks every result.
 * - sampling/memory.c, in the sampling library: malloc, and likewise NULL.
 * - base/hosted/memory.c, in the numatrace command and in tests. It ends the process with a message
 *   instead, so code in analysis/ need not check.
 */
#ifndef NT_BASE_MEMORY_H
#define NT_BASE_MEMORY_H

#include <stddef.h>

/** Zeroed room for @p count elements, aligned to 16 bytes. Release it with nt_free(). */
void *nt_alloc(size_t count, size_t size);

/** As reallocarray: added bytes are not zeroed, and on failure @p block stays valid. */
void *nt_resize(void *block, size_t count, size_t size);

void nt_free(void *block); /**< Accepts NULL. */

#endif
