/** The program's real allocator: glibc's, or one such as jemalloc that comes after us. */
#ifndef NT_INTERCEPT_ALLOCATOR_H
#define NT_INTERCEPT_ALLOCATOR_H

#include "runtime/allocations.h"

struct nt_allocator_calls {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    void *(*memalign)(size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*valloc)(size_t);
};

/** Always callable: each entry starts as a stand-in that finds the real ones. */
extern struct nt_allocator_calls nt_allocator;

/** Whether @p code is the allocator's own, so that a mapping which it makes is no object of the program's. */
bool nt_allocator_holds(const void *code);

/** The bytes that @p block has room for; 0 if the allocator does not tell. */
size_t nt_allocator_size_of(void *block);

/** To end an interposer with. A macro, since the return address must be the interposer's own. */
#define NT_ALLOCATED(block, size, allocator)                                            \
    (NT_UNLIKELY(nt_allocations_are_due(size))                                          \
         ? nt_allocations_consider(block, size, allocator, __builtin_return_address(0)) \
         : (block))

static inline void nt_releasing(const void *block)
{
    if (NT_UNLIKELY(nt_allocations_is_watched(block)))
        nt_event_releasing(block);
}

#endif
