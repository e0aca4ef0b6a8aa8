#include "intercept/allocator.h"

#include "base/loader.h"
#include "intercept/next.h"
#include "runtime/sanitizers.h"
#include "runtime/session.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct nt_address_range real_code;    /* Of the allocator that we forward to. */
static struct nt_address_range earlier_code; /* Of one that comes before us, and so gets the calls. */
static size_t (*usable_size)(void *);
static NT_THREAD_LOCAL bool finding;

static void find_real_code(void)
{
    real_code = nt_loader_find((uintptr_t)nt_allocator.malloc, NULL).image;
}

/**
 * Looks up the real allocator. False if we are in the middle of that: dlsym() in older glibc asks for memory,
 * and does without if it gets none.
 */
static bool find_allocator(void)
{
    if (finding)
        return false;
    finding = true;
    struct nt_allocator_calls real;
#define FIND(name) real.name = (__typeof__(real.name))nt_next_symbol(#name)
    FIND(malloc);
    FIND(calloc);
    FIND(realloc);
    FIND(free);
    FIND(memalign);
    FIND(aligned_alloc);
    FIND(posix_memalign);
    FIND(valloc);
#undef FIND
    usable_size = (size_t(*)(void *))nt_next_symbol("malloc_usable_size");
    nt_allocator = real;
    finding = false;
    /* A sanitizer allocates while it starts, when its stand-ins for the C library would crash. */
    if (nt_sanitizer_is_present())
        return true;
    find_real_code();
    /* Other libraries' constructors run before ours, and their arrays count too. */
    if (!nt_self && atomic_load(&nt_process.stage) == NT_STAGE_EARLY && syscall(SYS_gettid) == getpid())
        nt_thread_adopt_caller();
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define STAND_IN(result, name, parameters, arguments, refusal)           \
    static result first_##name parameters                                \
    {                                                                    \
        return find_allocator() ? nt_allocator.name arguments : refusal; \
    }
// NOLINTEND(bugprone-macro-parentheses)

STAND_IN(void *, malloc, (size_t size), (size), NULL)
STAND_IN(void *, calloc, (size_t count, size_t size), (count, size), NULL)
STAND_IN(void *, realloc, (void *block, size_t size), (block, size), NULL)
STAND_IN(void *, memalign, (size_t alignment, size_t size), (alignment, size), NULL)
STAND_IN(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
STAND_IN(int, posix_memalign, (void **block, size_t alignment, size_t size), (block, alignment, size), ENOMEM)
STAND_IN(void *, valloc, (size_t size), (size), NULL)

static void first_free(void *block)
{
    if (find_allocator())
        nt_allocator.free(block);
}

struct nt_allocator_calls nt_allocator = {first_malloc,         first_calloc,   first_realloc,
                                          first_free,           first_memalign, first_aligned_alloc,
                                          first_posix_memalign, first_valloc};

bool nt_allocator_holds(const void *code)
{
    return nt_address_range_holds(real_code, (uintptr_t)code) ||
           nt_address_range_holds(earlier_code, (uintptr_t)code);
}

size_t nt_allocator_size_of(void *block)
{
    /* If the allocator has none, this is glibc's, which would misread the block. */
    return nt_address_range_holds(real_code, (uintptr_t)usable_size) ? usable_size(block) : 0;
}

/** An allocator in the program itself, or ahead of us in LD_PRELOAD, gets all the calls. */
__attribute__((constructor)) static void check_for_earlier_allocator(void)
{
    if (nt_sanitizer_is_present() && find_allocator())
        find_real_code();
    void *first = dlsym(RTLD_DEFAULT, "malloc");
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    /* A program that takes malloc's address has a stub of that name, which is not a definition. */
    if (nt_address_range_holds(nt_loader_own_image(), (uintptr_t)first) || !nt_session_start() ||
        !nt_session_is_preloaded() || !dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        symbol->st_shndx == SHN_UNDEF)
        return;
    earlier_code = nt_loader_find((uintptr_t)first, NULL).image;
    nt_event_warn("%s has a malloc that comes before numatrace's, so heap objects may go unnamed; %s",
                  info.dli_fname,
                  nt_sanitizer_is_present() ? "trace a build without the sanitizer"
                                            : "if it is a library, put libnumatrace.so first in LD_PRELOAD");
}
