/**
 * Where a call would have gone without our wrappers.
 *
 * The answer depends on the calling object. Usually MPI is in the global scope; but in Python it comes by a
 * local dlopen, and one extension may use a real MPI while another brings stubs of the same names.
 */
#ifndef NT_PMPI_FRONT_SCOPES_H
#define NT_PMPI_FRONT_SCOPES_H

#include "front/dispatch.h"

#include <stdatomic.h>

/** One for each object that calls MPI. Never freed. */
struct nt_scope {
    struct nt_scope *older;
    uintptr_t start; /**< Of the calling object. */
    uintptr_t end;
    void *handle;        /**< RTLD_NEXT for the global scope. */
    const void *library; /**< Its PMPI_Init, which tells one MPI from another; NULL for stubs. */
    _Atomic(nt_function) next[NT_ENTRY_COUNT][NT_CALL_COUNT];
};

/** NULL if the process has no MPI. */
struct nt_scope *nt_scope_of(const void *caller);

/** The next definition of a call, or NULL. @p scope may be NULL. */
nt_function nt_scope_next(struct nt_scope *scope, enum nt_mpi_call_id id, enum nt_mpi_entry entry);

#endif
