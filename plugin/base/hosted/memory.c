/* base/memory.h for processes of our own. Never linked into the user's program. */
#include "base/memory.h"

#include "base/compiler.h"

#include <stdio.h>
#include <stdlib.h>

static void *or_exit(void *block, size_t count, size_t size)
{
    if (!block) {
        fprintf(stderr, "numatrace: out of memory (asked for %zu times %zu bytes)\n", count, size);
        exit(1);
    }
    return block;
}

void *nt_alloc(size_t count, size_t size)
{
    return or_exit(calloc(NT_MAX(count, 1), NT_MAX(size, 1)), count, size);
}

void *nt_resize(void *block, size_t count, size_t size)
{
    return or_exit(reallocarray(block, NT_MAX(count, 1), NT_MAX(size, 1)), count, size);
}

void nt_free(void *block)
{
    free(block);
}
