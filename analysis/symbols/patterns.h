/** Lists of shell patterns. */
#ifndef NT_SYMBOLS_PATTERNS_H
#define NT_SYMBOLS_PATTERNS_H

#include "base/compiler.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stddef.h>

/** @p patterns ends with NULL. None may start with "?" or "[". */
static inline bool nt_matches_any(const char *text, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if ((**patterns == '*' || **patterns == *text) && fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

#define NT_MATCHES(text, ...) nt_matches_any(text, (const char *const[]){__VA_ARGS__, NULL})

#endif
