/** One line on the terminal that tells how far long work has come. Child processes inherit it. */
#ifndef NT_MACHINE_PROGRESS_H
#define NT_MACHINE_PROGRESS_H

#include <stddef.h>

/** Without this, or if stderr is no terminal, nothing is shown. Nor is it within the next second. */
void nt_progress_enable(void);

/** Cheap enough to call for each item. */
void nt_progress_show(const char *activity, size_t done, size_t total);

/** Call before anything else is printed. */
void nt_progress_clear(void);

#endif
