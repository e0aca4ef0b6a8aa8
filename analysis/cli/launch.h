/** The environment in which a program is traced. */
#ifndef NT_CLI_LAUNCH_H
#define NT_CLI_LAUNCH_H

#include "base/error.h"

/**
 * Sets the variables with which the program that this process execs next is traced, as a job of its own.
 * @p address_sanitizer names the ASan library that the program needs, or is NULL.
 */
bool nt_launch_prepare(const char *address_sanitizer, struct nt_error *error);

#endif
