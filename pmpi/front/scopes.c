#include "front/scopes.h"

#include "base/loader.h"
#include "base/memory.h"
#include "front/lookup.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

/* Threads that race add the same scope twice, which does no harm. */
static _Atomic(struct nt_scope *) newest;

/** Only its address is used: it marks a call that was looked for in vain. */
static void absent(void)
{
}

/** In the dynamic linker's order; and then anywhere, since a tail call hides the true caller. */
static void *find_symbol(const struct nt_scope *scope, const char *name)
{
    const bool has_stubs = scope && !scope->library;
    void *symbol = nt_lookup_symbol(has_stubs ? scope->handle : RTLD_NEXT, name);
    if (!symbol && scope)
        symbol = nt_lookup_symbol(scope->handle, name);
    void *handle = symbol ? NULL : nt_lookup_handle_with(name);
    return handle ? nt_lookup_symbol(handle, name) : symbol;
}

/** The handle through which the code at @p caller would have got MPI_Init, or NULL. It is never closed. */
static void *find_provider(const void *caller)
{
    const void *global = nt_lookup_symbol(RTLD_NEXT, "MPI_Init");
    void *handle = nt_lookup_handle_at(caller);
    const void *own = handle ? nt_lookup_symbol(handle, "MPI_Init") : NULL;
    /* An object that was bound before MPI became global keeps what it had. */
    if (own && (!global || nt_lookup_is_loaded_earlier(own, global)))
        return handle;
    if (handle)
        dlclose(handle);
    if (global)
        return RTLD_NEXT;
    handle = nt_lookup_handle_with("PMPI_Init");
    return handle ? handle : nt_lookup_handle_with("MPI_Init");
}

NT_COLD static struct nt_scope *add_scope(const void *caller)
{
    const int program_errno = errno;
    void *provider = find_provider(caller);
    struct nt_scope *scope = provider ? nt_alloc(1, sizeof *scope) : NULL;
    if (scope) {
        /* Generated code lies in no object, and gets a scope for each place that calls. */
        const struct nt_address_range image = nt_loader_find((uintptr_t)caller, NULL).image;
        scope->start = image.end ? image.start : (uintptr_t)caller;
        scope->end = image.end ? image.end : (uintptr_t)caller + 1;
        scope->handle = provider;
        /* A global MPI_Init may be that of another tool, with the MPI itself loaded locally. */
        scope->library = scope->handle == RTLD_NEXT ? find_symbol(NULL, "PMPI_Init")
                                                    : nt_lookup_symbol(scope->handle, "PMPI_Init");
        scope->older = atomic_load(&newest);
        while (!atomic_compare_exchange_weak(&newest, &scope->older, scope))
            continue;
    }
    errno = program_errno;
    return scope;
}

struct nt_scope *nt_scope_of(const void *caller)
{
    for (struct nt_scope *scope = atomic_load(&newest); scope; scope = scope->older) {
        if ((uintptr_t)caller >= scope->start && (uintptr_t)caller < scope->end)
            return scope;
    }
    return add_scope(caller);
}

NT_COLD static nt_function resolve(struct nt_scope *scope, enum nt_mpi_call_id id, enum nt_mpi_entry entry)
{
    const int program_errno = errno;
    char name[64];
    snprintf(name, sizeof name, "%s%s", entry == NT_ENTRY_PMPI ? "P" : "", nt_mpi_call_types[id].region.name);
    const nt_function next = (nt_function)find_symbol(scope, name);
    if (scope)
        atomic_store(&scope->next[entry][id], next ? next : absent);
    errno = program_errno;
    return next;
}

nt_function nt_scope_next(struct nt_scope *scope, enum nt_mpi_call_id id, enum nt_mpi_entry entry)
{
    const nt_function next = scope ? atomic_load(&scope->next[entry][id]) : NULL;
    if (NT_UNLIKELY(!next))
        return resolve(scope, id, entry);
    return next == absent ? NULL : next;
}
