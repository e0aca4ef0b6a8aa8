/** Runs code that may print, crash or exit in a silent child process. */
#ifndef NT_MACHINE_ISOLATION_H
#define NT_MACHINE_ISOLATION_H

#include "base/error.h"

#include <stddef.h>
#include <sys/types.h>

/** As fork(). The child has no stdout or stderr, leaves no core file, and dies with the caller. */
pid_t nt_isolated_fork(void);

/** Waits for such a child. Gives the signal that ended it; else, or where SIGCHLD is ignored, 0. */
int nt_isolated_wait(pid_t child);

/** Gives a block of @p *size bytes without pointers, or NULL. It need release nothing. */
typedef void *nt_isolated_work(const void *input, size_t *size);

/** A copy of the block that @p work gave, to release with nt_free(). If NULL, @p error says how it ended. */
void *nt_run_isolated(nt_isolated_work *work, const void *input, struct nt_error *error);

#endif
