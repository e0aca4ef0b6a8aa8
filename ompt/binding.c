#include "binding.h"

#include "base/compiler.h"
#include "base/loader.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

/** Looks in a module and in the libraries that it needs. The one that has the symbol is kept loaded. */
static void *look_up_in(const char *module, const char *name)
{
    void *handle = dlopen(module, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = handle ? dlsym(handle, name) : NULL;
    Dl_info found, own;
    if (symbol && dladdr(symbol, &found) && dladdr((void *)look_up_in, &own) &&
        found.dli_fbase != own.dli_fbase)
        dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    else
        symbol = NULL;
    if (handle)
        dlclose(handle);
    return symbol;
}

static struct nt_omp_target resolve(const char *name, const void *code)
{
    struct nt_omp_target target = {.function = dlsym(RTLD_NEXT, name)};
    char path[PATH_MAX];
    if (!target.function) {
        target.caller = nt_loader_find((uintptr_t)code, path).image;
        target.function = look_up_in(path, name);
    }
    /* A tail call hides the caller. Any runtime is then better than none. */
    for (size_t order = 0; !target.function && nt_loader_path_by_order(order, path); order++)
        target.function = look_up_in(path, name);
    Dl_info runtime;
    target.has_ompt = target.function && dladdr(target.function, &runtime) &&
                      look_up_in(runtime.dli_fname, "__kmpc_fork_call");
    dlerror();
    return target;
}

struct nt_omp_target nt_omp_bind(struct nt_omp_binding *binding, const void *code)
{
    const struct nt_omp_target *known = atomic_load_explicit(&binding->targets, memory_order_acquire);
    for (; known; known = known->older)
        if (NT_LIKELY(!known->caller.end) || nt_address_range_holds(known->caller, (uintptr_t)code))
            return *known;
    const int program_errno = errno;
    const struct nt_omp_target target = resolve(binding->name, code);
    struct nt_omp_target *kept = target.function ? nt_alloc(1, sizeof *kept) : NULL;
    if (kept) {
        *kept = target;
        while (!atomic_compare_exchange_weak(&binding->targets, &kept->older, kept))
            continue;
    }
    errno = program_errno;
    return target;
}
