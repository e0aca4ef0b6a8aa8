/** Failures: a function returns false (or NULL) and describes the cause where it is known. */
#ifndef NT_BASE_ERROR_H
#define NT_BASE_ERROR_H

#include "base/compiler.h"

#include <stdbool.h>

struct nt_error {
    char message[1024]; /**< The cause and, where there is one, the cure. No prefix and no newline. */
};

/** Sets the message of @p error, which may be NULL. The arguments may include the old message. */
NT_PRINTF(2, 3) void nt_error_set(struct nt_error *error, const char *format, ...);

/** For `return nt_fail(error, ...)`. A macro, so that analysers see the false. */
#define nt_fail(...) (nt_error_set(__VA_ARGS__), false)

#endif
