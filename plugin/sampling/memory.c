/* base/memory.h for the sampling library: the program's own malloc, so that its leak checkers see us. */
#include "base/memory.h"

#include "base/compiler.h"

#include <stdlib.h>

void *nt_alloc(size_t count, size_t size)
{
    return calloc(NT_MAX(count, 1U), NT_MAX(size, 1U));
}

void *nt_resize(void *block, size_t count, size_t size)
{
    return reallocarray(block, NT_MAX(count, 1U), NT_MAX(size, 1U));
}

void nt_free(void *block)
{
    free(block);
}
