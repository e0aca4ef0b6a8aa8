/** The one way in which the library speaks to the user. */
#ifndef NT_RUNTIME_SAY_H
#define NT_RUNTIME_SAY_H

#include "base/compiler.h"

/** Writes "numatrace: MESSAGE" on stderr, in one piece and with control characters as '?'. */
NT_PRINTF(1, 2) void nt_say(const char *format, ...);

#endif
