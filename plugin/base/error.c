#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void nt_error_set(struct nt_error *error, const char *format, ...)
{
    if (!error)
        return;
    struct nt_error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}
