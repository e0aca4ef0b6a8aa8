#include "use.h"

#include <stdlib.h>

void use(void *block)
{
    volatile unsigned long *words = block;
    const long steps = getenv("NAMES_BUSY") ? 1500000 : 0;
    for (unsigned long at = 0, step = 0; step < (unsigned long)steps; step++)
        at = (words[at] + step * 40503) % COUNT;
}

/* For Fortran. */
void use_(void *block) __attribute__((alias("use")));
