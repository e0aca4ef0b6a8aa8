/* The C allocation functions. Fortran's allocate and glibc's own functions come through these too. */
#include "intercept/allocator.h"

#include <malloc.h>
#include <stdlib.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones

static __attribute__((noinline)) void *malloc_and_consider(size_t size, const void *caller)
{
    return nt_allocations_consider(nt_allocator.malloc(size), size, NT_ALLOCATOR_MALLOC, caller);
}

/* The commonest by far, so it decides first, and then needs no frame of its own. */
NT_EXPORT void *malloc(size_t size)
{
    if (NT_UNLIKELY(nt_allocations_are_due(size)))
        return malloc_and_consider(size, __builtin_return_address(0));
    return nt_allocator.malloc(size);
}

NT_EXPORT void *calloc(size_t count, size_t size)
{
    void *block = nt_allocator.calloc(count, size);
    return NT_ALLOCATED(block, count * size, NT_ALLOCATOR_CALLOC);
}

/* The release is told first, since another thread may get the address at once. */
static __attribute__((noinline)) void *realloc_watched(void *old, size_t size, const void *caller)
{
    nt_event_releasing(old);
    void *block = nt_allocator.realloc(old, size);
    if (!block && size > 0)
        nt_allocations_consider(old, nt_allocator_size_of(old), NT_ALLOCATOR_REALLOC, caller);
    else if (nt_allocations_are_due(size))
        nt_allocations_consider(block, size, NT_ALLOCATOR_REALLOC, caller);
    return block;
}

NT_EXPORT void *realloc(void *old, size_t size)
{
    if (NT_UNLIKELY(nt_allocations_is_watched(old)))
        return realloc_watched(old, size, __builtin_return_address(0));
    void *block = nt_allocator.realloc(old, size);
    return NT_ALLOCATED(block, size, NT_ALLOCATOR_REALLOC);
}

static __attribute__((noinline)) void free_watched(void *block)
{
    nt_event_releasing(block);
    nt_allocator.free(block);
}

NT_EXPORT void free(void *block)
{
    if (NT_UNLIKELY(nt_allocations_is_watched(block)))
        free_watched(block);
    else
        nt_allocator.free(block);
}

NT_EXPORT void *memalign(size_t alignment, size_t size)
{
    void *block = nt_allocator.memalign(alignment, size);
    return NT_ALLOCATED(block, size, NT_ALLOCATOR_MALLOC);
}

NT_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    void *block = nt_allocator.aligned_alloc(alignment, size);
    return NT_ALLOCATED(block, size, NT_ALLOCATOR_MALLOC);
}

NT_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    const int failure = nt_allocator.posix_memalign(block, alignment, size);
    if (!failure)
        (void)NT_ALLOCATED(*block, size, NT_ALLOCATOR_MALLOC);
    return failure;
}

NT_EXPORT void *valloc(size_t size)
{
    void *block = nt_allocator.valloc(size);
    return NT_ALLOCATED(block, size, NT_ALLOCATOR_MALLOC);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
