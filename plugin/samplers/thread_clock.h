/** The kernel's CPU clocks of a thread. That of a thread which has ended reads 0. */
#ifndef NT_SAMPLERS_THREAD_CLOCK_H
#define NT_SAMPLERS_THREAD_CLOCK_H

#include "base/clock.h"

#include <sys/types.h>

enum nt_thread_clock {
    NT_CLOCK_TICKS = 0, /**< By scheduler ticks, in all modes. */
    NT_CLOCK_USER_TICKS = 1,
    NT_CLOCK_RUN_TIME = 2, /**< Exact. */
};

/** A @p tid of 0 is the calling thread. */
static inline clockid_t nt_thread_clock(pid_t tid, enum nt_thread_clock kind)
{
    enum {
        PER_THREAD = 4
    };
    return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD | kind);
}

#endif
