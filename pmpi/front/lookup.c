#include "front/lookup.h"

#include "base/loader.h"

#include <dlfcn.h>

static void *reopen(const char *path)
{
    void *handle = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        dlerror();
    return handle;
}

void *nt_lookup_handle_at(const void *address)
{
    char path[PATH_MAX];
    nt_loader_find((uintptr_t)address, path);
    return reopen(path);
}

bool nt_lookup_is_loaded_earlier(const void *address, const void *other)
{
    const struct nt_loaded_module first = nt_loader_find((uintptr_t)address, NULL);
    const struct nt_loaded_module second = nt_loader_find((uintptr_t)other, NULL);
    return first.image.end && second.image.end && first.order < second.order;
}

void *nt_lookup_variable(void *handle, const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        symbol = dlsym(handle, name);
    dlerror();
    return symbol;
}

void *nt_lookup_symbol(void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);
    if (!symbol)
        dlerror();
    return symbol && nt_lookup_is_loaded_earlier((const void *)nt_loader_own_image().start, symbol) ? symbol
                                                                                                    : NULL;
}

void *nt_lookup_handle_with(const char *name)
{
    char path[PATH_MAX];
    for (size_t order = 0; nt_loader_path_by_order(order, path); order++) {
        void *handle = reopen(path);
        if (handle && nt_lookup_symbol(handle, name))
            return handle;
        if (handle)
            dlclose(handle);
    }
    return NULL;
}
