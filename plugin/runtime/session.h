/** The life of the trace within one process, as the interposers need it. events.h has the rest. */
#ifndef NT_RUNTIME_SESSION_H
#define NT_RUNTIME_SESSION_H

#include "base/vocabulary.h"
#include "runtime/setup.h"

#include <stdbool.h>

/** Starts tracing if our constructor has not run yet. Gives whether the process is traced. Keeps errno. */
bool nt_session_start(void);

/** Whether this is the traced process itself, and not a child that shares or has copied its memory. */
bool nt_session_is_live(void);

/** Whether the program's calls come through our interposers. */
bool nt_session_is_preloaded(void);

/** Valid once nt_session_start() has given true. Until then its pid is 0. */
const struct nt_setup *nt_session_setup(void);

/** Those that are watched, or about to be. */
uint32_t nt_session_thread_count(void);

/** Whether MPI_Init has made this process a rank. */
bool nt_session_mpi_is_running(void);

/** Ends the trace, and waits for its merge. Safe in a signal handler; does nothing the second time. */
void nt_session_end(enum nt_ending ending, void (*progress)(void));

/** Whether the caller's new threads are to be sampled. If so, one of the next two must follow. */
bool nt_session_expect_thread(void);
void nt_session_thread_arrived(void);
void nt_session_thread_failed(void);

/** The calling thread is never to be watched. */
void nt_session_exclude_thread(void);

#endif
