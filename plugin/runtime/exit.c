#include "runtime/exit.h"

#include "runtime/session.h"
#include "runtime/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For a thread whose exit we have held up, over those that want to exit after it. */
#define HEAD_START NT_SECOND

static struct {
    _Atomic bool detaches;
    _Atomic pid_t exiting; /* The thread whose exit is waiting for the end of the trace. */
    FILE *standard_output; /* The variable may come to name a stream that has been freed. */
} exits;

static bool is_in_parallel_region(void)
{
    for (uint32_t level = 0; nt_self && level < nt_self->depth; level++)
        if (nt_self->open[level].parallel)
            return true;
    return false;
}

static enum nt_ending exit_ending(void)
{
    if (nt_session_mpi_is_running())
        return NT_ENDING_EXIT_BEFORE_FINALIZE;
    return is_in_parallel_region() ? NT_ENDING_EXIT_IN_REGION : NT_ENDING_EXIT;
}

/** Without us, the first thread to exit would have set the status before a second came. */
static void end_by_exit(void)
{
    if (getpid() != nt_session_setup()->pid)
        return;
    const pid_t self = (pid_t)syscall(SYS_gettid);
    pid_t first = 0;
    atomic_compare_exchange_strong(&exits.exiting, &first, self);
    nt_session_end(exit_ending(), NULL);
    const struct timespec nap = nt_timespec(HEAD_START);
    if (first == 0)
        atomic_store(&exits.exiting, 0);
    else if (first != self)
        syscall(SYS_nanosleep, &nap, NULL);
}

void nt_exit_now(void)
{
    const pid_t first = atomic_load(&exits.exiting);
    if (nt_session_is_live() || (first && first != syscall(SYS_gettid)))
        end_by_exit();
}

/*
 * The trace usually ends last, since a handler may still work, join threads or call MPI_Finalize. But threads
 * that nobody stops would then run on for as long as the merge takes, among data that has been destroyed.
 */
void nt_exit_begins(void)
{
    const bool abandons_threads =
        nt_session_thread_count() > 1 && (atomic_load(&exits.detaches) || syscall(SYS_gettid) != getpid());
    if (is_in_parallel_region() || atomic_load(&exits.exiting) ||
        (abandons_threads && !nt_session_mpi_is_running()))
        nt_exit_now();
}

void nt_exit_note_detached_thread(void)
{
    atomic_store_explicit(&exits.detaches, true, memory_order_relaxed);
}

static void on_process_exit(int status, void *unused)
{
    (void)status, (void)unused;
    /* The program's last words come before ours, and are out before anything can kill it while it waits. */
    if (nt_session_is_live() && ftrylockfile(exits.standard_output) == 0) {
        fflush(exits.standard_output);
        funlockfile(exits.standard_output);
    }
    end_by_exit();
}

__attribute__((constructor)) static void on_load(void)
{
    exits.standard_output = stdout;
}

__attribute__((destructor)) static void on_unload(void)
{
    /* A handler registered now runs after other libraries' destructors, which may call MPI_Finalize. */
    if (getpid() == nt_session_setup()->pid && on_exit(on_process_exit, NULL) != 0)
        on_process_exit(0, NULL);
}
