/** How a fuzz target fails. */
#ifndef NT_FUZZ_REQUIRE_H
#define NT_FUZZ_REQUIRE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const char *failure)
{
    if (!holds) {
        fprintf(stderr, "%s\n", failure);
        abort();
    }
}

#endif
