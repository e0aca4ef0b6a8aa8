/** Failures, as the library's users get them. */
#ifndef NT_SAMPLING_STATUS_H
#define NT_SAMPLING_STATUS_H

#include "numatrace_sampling.h"

#include <stdio.h>

/** For `return nt_refuse(error, status, format, ...)`. A macro, so that analysers see the status. */
#define nt_refuse(error, status, ...) \
    ((error) ? (void)snprintf((error)->message, sizeof(error)->message, __VA_ARGS__) : (void)0, (status))

#define nt_refuse_for_memory(error) nt_refuse(error, NUMATRACE_NO_MEMORY, "out of memory")

#endif
