/* OpenMP's allocation routines. LLVM's runtime serves them from its own pools, unseen by malloc. */
#include "binding.h"
#include "runtime/events.h"

/* libgomp's come from malloc, which has told of them already. */
static void *allocated(const struct nt_omp_target *target, void *block, size_t size)
{
    enum {
        SMALLEST_NAMED = 256
    };
    nt_event_pooling(false);
    if (target->has_ompt && size >= SMALLEST_NAMED)
        nt_event_allocated(block, size, NT_ALLOCATOR_OPENMP);
    return block;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists
#define ALLOCATE(name, parameters, arguments, old, bytes)                                                 \
    NT_EXPORT void *name parameters;                                                                      \
    void *name parameters                                                                                 \
    {                                                                                                     \
        const struct nt_omp_target target = NT_OMP_BIND(name, __builtin_return_address(0));               \
        nt_event_releasing(old);                                                                          \
        nt_event_pooling(target.has_ompt);                                                                \
        return target.function ? allocated(&target, ((__typeof__(&name))target.function)arguments, bytes) \
                               : NULL;                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

ALLOCATE(omp_alloc, (size_t size, uintptr_t allocator), (size, allocator), NULL, size)
ALLOCATE(omp_calloc, (size_t count, size_t size, uintptr_t allocator), (count, size, allocator), NULL,
         count *size)
ALLOCATE(omp_aligned_alloc, (size_t alignment, size_t size, uintptr_t allocator),
         (alignment, size, allocator), NULL, size)
ALLOCATE(omp_aligned_calloc, (size_t alignment, size_t count, size_t size, uintptr_t allocator),
         (alignment, count, size, allocator), NULL, count *size)
ALLOCATE(omp_realloc, (void *old, size_t size, uintptr_t allocator, uintptr_t old_allocator),
         (old, size, allocator, old_allocator), old, size)

NT_EXPORT void omp_free(void *block, uintptr_t allocator);

void omp_free(void *block, uintptr_t allocator)
{
    const struct nt_omp_target target = NT_OMP_BIND(omp_free, __builtin_return_address(0));
    nt_event_releasing(block);
    if (target.function)
        ((__typeof__(&omp_free))target.function)(block, allocator);
}
