/** Keeps the collector's thread out of the program's way. */
#ifndef NT_RUNTIME_ISOLATION_H
#define NT_RUNTIME_ISOLATION_H

#include "runtime/setup.h"

#include <pthread.h>

/** Starts a thread that takes none of the program's signals, unseen by tools that pin new threads. */
bool nt_isolation_start_thread(const struct nt_setup *setup, void *(*body)(void *), void *argument,
                               pthread_t *thread, struct nt_error *error);

/**
 * Gives the calling thread a table of descriptors of its own, holding only a copy of stderr. The program then
 * cannot see, inherit or close what we open. False where the kernel refuses.
 */
bool nt_isolation_leave_descriptors(void);

/** False if the table is shared, and the program has since closed stderr or put another file in its place. */
bool nt_isolation_has_stderr(void);

/** Asks the scheduler to run the calling thread soon after each wake-up, before the rings overflow. */
void nt_isolation_ask_for_promptness(void);

#endif
