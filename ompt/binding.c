#include "binding.h"

#include "base/compiler.h"
#include "base/loader.h"
#include "base/memory.h"
#include "base/page.h"
#include "imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

/** Never freed. */
struct binding {
    struct nt_address_range caller;
    struct nt_address_range runtime; /* Seems to be the caller, when a region's body ends in a jump. */
    const struct binding *older;
    struct nt_omp_target targets[NT_OMP_FUNCTION_COUNT];
};

/** Where to look, in this order. */
enum scope {
    BOUND, /* The runtime that the caller's other calls go to, if a global one has come only since. */
    GLOBAL,
    OWN,       /* The caller, and the libraries that it needs. */
    ELSEWHERE, /* A tail call hides the caller. Any runtime is then better than none. */
    SCOPES
};

#define NAME(name) #name,
static const char *const names[] = {NT_OMP_FUNCTIONS(NAME)};

static _Atomic(const struct binding *) newest;

/** A handle that keeps the library at @p address loaded. NULL for the program, and outside any module. */
static void *open_at(const void *address)
{
    char path[PATH_MAX];
    nt_loader_find((uintptr_t)address, path);
    return *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static void *look_up(void *const handles[SCOPES], const char *name)
{
    for (size_t scope = 0; scope < SCOPES; scope++) {
        void *symbol = handles[scope] ? dlsym(handles[scope], name) : NULL;
        if (symbol && !nt_address_range_holds(nt_loader_own_image(), (uintptr_t)symbol))
            return symbol;
    }
    return NULL;
}

static void find_targets(struct binding *binding, void *const handles[SCOPES])
{
    const uintptr_t sign_of_ompt = (uintptr_t)look_up(handles, "__kmpc_fork_call");
    struct nt_address_range image = {0};
    for (size_t i = 0; i < NT_OMP_FUNCTION_COUNT; i++) {
        void *function = look_up(handles, names[i]);
        if (function && !nt_address_range_holds(image, (uintptr_t)function)) {
            image = nt_loader_find((uintptr_t)function, NULL).image;
            open_at(function);
        }
        binding->targets[i] = (struct nt_omp_target){function, nt_address_range_holds(image, sign_of_ompt)};
    }
    binding->runtime = nt_loader_find((uintptr_t)binding->targets[NT_OMP_GOMP_barrier].function, NULL).image;
}

static void keep(const struct binding *binding)
{
    struct binding *kept = nt_alloc(1, sizeof *kept);
    if (!kept)
        return;
    *kept = *binding;
    while (!atomic_compare_exchange_weak(&newest, &kept->older, kept))
        continue;
}

static bool serves(const struct binding *binding, const void *code)
{
    return nt_address_range_holds(binding->caller, (uintptr_t)code) ||
           nt_address_range_holds(binding->runtime, (uintptr_t)code);
}

static void look_elsewhere(void *handles[SCOPES], const char *name)
{
    char path[PATH_MAX];
    for (size_t order = 0; !look_up(handles, name) && nt_loader_path_by_order(order, path); order++) {
        if (handles[ELSEWHERE])
            dlclose(handles[ELSEWHERE]);
        handles[ELSEWHERE] = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    }
}

NT_COLD static struct nt_omp_target bind_module(enum nt_omp_function wanted, const void *code)
{
    const int program_errno = errno;
    struct binding binding = {.caller = nt_loader_find((uintptr_t)code, NULL).image};
    if (!binding.caller.end) { /* Generated code. */
        binding.caller.start = nt_page_start((uintptr_t)code);
        binding.caller.end = binding.caller.start + NT_PAGE_SIZE;
    }
    void *handles[SCOPES] = {[GLOBAL] = RTLD_NEXT, [OWN] = open_at(code)};
    const struct nt_omp_import import = nt_omp_find_import(code);
    if (import.name && import.target != dlsym(RTLD_NEXT, import.name))
        handles[BOUND] = open_at(import.target);
    look_elsewhere(handles, names[wanted]);
    find_targets(&binding, handles);
    if (binding.targets[wanted].function)
        keep(&binding);
    for (size_t scope = 0; scope < SCOPES; scope++)
        if (scope != GLOBAL && handles[scope])
            dlclose(handles[scope]);
    dlerror();
    errno = program_errno;
    return binding.targets[wanted];
}

/** A runtime that the program starts with serves every module. */
__attribute__((constructor)) static void bind_first_runtime(void)
{
    const int program_errno = errno;
    void *const handles[SCOPES] = {[GLOBAL] = RTLD_NEXT};
    if (look_up(handles, names[NT_OMP_GOMP_barrier])) {
        struct binding binding = {.caller = {0, UINT64_MAX}};
        find_targets(&binding, handles);
        keep(&binding);
    }
    dlerror();
    errno = program_errno;
}

struct nt_omp_target nt_omp_bind(enum nt_omp_function function, const void *code)
{
    const struct binding *known = atomic_load_explicit(&newest, memory_order_acquire);
    for (; known; known = known->older)
        if (NT_LIKELY(serves(known, code) && known->targets[function].function))
            return known->targets[function];
    return bind_module(function, code);
}
