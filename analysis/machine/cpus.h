/** How much of this host the analysis may use. */
#ifndef NT_MACHINE_CPUS_H
#define NT_MACHINE_CPUS_H

#include "base/compiler.h"

#include <sched.h>

/** The CPUs that the caller may run on, but at most @p most. */
static inline size_t nt_usable_cpus(size_t most)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? NT_MIN((size_t)CPU_COUNT(&cpus), most) : most;
}

#endif
