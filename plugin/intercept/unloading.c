/*
 * Intercepts dlclose, since samples must be decoded while their code is still there. dlopen is left alone:
 * where it searches depends on who calls it.
 */
#include "base/loader.h"
#include "intercept/next.h"
#include "runtime/session.h"
#include "runtime/thread.h"

#include <dlfcn.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones
NT_EXPORT int dlclose(void *library)
{
    if (!nt_session_is_live())
        return NT_NEXT(dlclose)(library);
    /* MPI's start tries and drops dozens of components, in which no time is spent. */
    if (!nt_self || !nt_thread_is_starting_mpi(nt_self))
        nt_mailbox_await_round(NT_SECOND, NULL);
    const uint64_t before = nt_loader_count_changes().unloads;
    const int result = NT_NEXT(dlclose)(library);
    if (nt_loader_count_changes().unloads != before)
        atomic_fetch_add(&nt_process.code_generation, 1);
    return result;
}
