/* Macros that assign their block to an argument. */
#ifndef NAMES_MACROS_H
#define NAMES_MACROS_H

#include <stdlib.h>

#define ALLOCATE(pointer, count)                                 \
    do {                                                         \
        (pointer) = malloc((count) * sizeof *(pointer)); /* ; */ \
        if (!(pointer))                                          \
            abort();                                             \
    } while (0)
#define ALIGNED(status, size, pointer) status = posix_memalign((void **)&(pointer), 64, size)

#endif
