/** Does numbered jobs on several CPUs, a little ahead of a caller who wants their results in order. */
#ifndef NT_ARCHIVE_READ_AHEAD_H
#define NT_ARCHIVE_READ_AHEAD_H

#include <stddef.h>

enum {
    NT_MOST_DECODERS = 4, /* More would only wait for the caller. */
    NT_TRAYS = 2 * NT_MOST_DECODERS
};

struct nt_decoding {
    size_t jobs;
    size_t decoders; /**< From 1 to NT_MOST_DECODERS. Each does one job at a time. */
    /** Puts the job's result on a tray below NT_TRAYS, which nobody else uses meanwhile. */
    void (*decode)(void *state, size_t decoder, size_t job, size_t tray);
    void *state;
};

struct nt_read_ahead *nt_read_ahead_start(const struct nt_decoding *decoding);

/** Waits for the next job, and gives its tray. That of the job before goes back into use. */
size_t nt_read_ahead_next(struct nt_read_ahead *ahead);

/** Waits for the jobs that have begun, and drops the others. Accepts NULL. */
void nt_read_ahead_stop(struct nt_read_ahead *ahead);

#endif
