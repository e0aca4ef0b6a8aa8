/** The sanitizers that a program may be built with. They stand in for much of the C library, as we do. */
#ifndef NT_RUNTIME_SANITIZERS_H
#define NT_RUNTIME_SANITIZERS_H

#include <stdbool.h>

/** Calls nothing, so it is safe while the sanitizer is still starting. */
bool nt_sanitizer_is_present(void);

/** The name of the program's sanitizer if that would blame the program for our doings, or else NULL. */
const char *nt_sanitizer_in_conflict(void);

#endif
