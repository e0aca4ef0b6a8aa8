/** Runs the numatrace program from the collector, so that the traced program sees no child and no SIGCHLD. */
#ifndef NT_RUNTIME_HELPER_H
#define NT_RUNTIME_HELPER_H

#include "runtime/setup.h"

enum {
    NT_MOST_HELPER_ARGUMENTS = 4
};

/**
 * Starts `numatrace` with @p arguments, a list that ends with NULL. If @p patience is not 0, waits that many
 * nanoseconds at most for it to end. Its success shows in the files that it leaves, not here.
 */
bool nt_helper_run(const struct nt_setup *setup, const char *const *arguments, uint64_t patience,
                   struct nt_error *error);

/** Starts `numatrace COMMAND` with a socket as its standard output, and gives the other end; or -1. */
int nt_helper_connect(const struct nt_setup *setup, const char *command, struct nt_error *error);

#endif
