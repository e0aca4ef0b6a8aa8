/** When, in the course of an exit, the trace ends. The program must not notice the wait for the merge. */
#ifndef NT_RUNTIME_EXIT_H
#define NT_RUNTIME_EXIT_H

/** Before an exit that runs no handlers. Safe in a signal handler. */
void nt_exit_now(void);

/** Before the handlers and destructors of exit(). Ends the trace already, if other threads may run on. */
void nt_exit_begins(void);

/** The program has a thread that it will not join. */
void nt_exit_note_detached_thread(void);

#endif
