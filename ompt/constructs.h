/** The OpenMP constructs that become regions, whichever runtime tells of them. */
#ifndef NT_OMPT_CONSTRUCTS_H
#define NT_OMPT_CONSTRUCTS_H

#include "runtime/events.h"

extern const struct nt_region_type nt_omp_parallel, nt_omp_loop, nt_omp_sections, nt_omp_barrier,
    nt_omp_implicit_barrier, nt_omp_taskwait, nt_omp_taskgroup, nt_omp_task;

/** An address within the call that returns to @p return_address, which may be NULL. */
static inline const void *nt_omp_call_site(const void *return_address)
{
    return return_address ? (const char *)return_address - 1 : NULL;
}

#endif
