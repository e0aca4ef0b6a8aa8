/* Mappings that the program makes itself. Anonymous ones are heap objects; files go by their names. */
#include "base/page.h"
#include "intercept/allocator.h"
#include "intercept/next.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SMALLEST_AWAITED = 64 << 10
};

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones

static struct {
    __typeof__(&mmap) map;
    __typeof__(&munmap) unmap;
    void *(*remap)(void *, size_t, size_t, int, ...);
} next;

/* An allocator maps memory while it starts up, when dlsym() could call back into it. Until this constructor
 * has run, the calls go straight to the kernel. */
__attribute__((constructor)) static void find_next(void)
{
    next.map = NT_NEXT(mmap);
    next.unmap = NT_NEXT(munmap);
    next.remap = NT_NEXT(mremap);
}

static void forget_range(const void *address, size_t size, const void *caller)
{
    if (nt_allocator_holds(caller) || size == 0 || (uintptr_t)address % NT_PAGE_SIZE != 0)
        return;
    nt_allocations_unmapping(address, nt_page_round_up(size));
    atomic_fetch_add_explicit(&nt_process.mapping_generation, 1, memory_order_relaxed);
}

static void *map(void *wanted, size_t size, int protection, int flags, int file, off_t offset,
                 const void *caller)
{
    void *address =
        next.map ? next.map(wanted, size, protection, flags, file, offset)
                 : (void *)syscall(SYS_mmap, wanted, size, (long)protection, (long)flags, (long)file, offset);
    if (address == MAP_FAILED)
        return address;
    if (!(flags & MAP_ANONYMOUS))
        forget_range(address, size, caller);
    else if (!nt_allocator_holds(caller))
        nt_allocations_mapped(address, size, caller);
    return address;
}

NT_EXPORT void *mmap(void *wanted, size_t size, int protection, int flags, int file, off_t offset)
{
    return map(wanted, size, protection, flags, file, offset, __builtin_return_address(0));
}

NT_EXPORT void *mmap64(void *wanted, size_t size, int protection, int flags, int file, off64_t offset)
{
    return map(wanted, size, protection, flags, file, offset, __builtin_return_address(0));
}

NT_EXPORT int munmap(void *address, size_t size)
{
    if (size >= SMALLEST_AWAITED && !nt_allocator_holds(__builtin_return_address(0)))
        nt_allocations_await_collector();
    forget_range(address, size, __builtin_return_address(0));
    return next.unmap ? next.unmap(address, size) : (int)syscall(SYS_munmap, address, size);
}

NT_EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    const void *caller = __builtin_return_address(0);
    const bool is_object = !nt_allocator_holds(caller) && nt_allocations_starts_mapping(old);
    forget_range(old, old_size, caller);
    void *address = next.remap ? next.remap(old, old_size, size, flags, wanted)
                               : (void *)syscall(SYS_mremap, old, old_size, size, (long)flags, wanted);
    if (address != MAP_FAILED && is_object)
        nt_allocations_mapped(address, size, caller);
    else if (address != MAP_FAILED)
        forget_range(address, size, caller);
    else if (is_object && errno != EFAULT && errno != EINVAL) /* Those say that the range may be wrong. */
        nt_allocations_mapped(old, old_size, caller);
    return address;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
