/* For paths.c to load while it runs. */
#include <stdlib.h>
#include <string.h>

char library_table[4 << 20];

void *make(size_t size)
{
    char *block = malloc(size); // in the library
    return block ? memset(block, 2, size) : NULL;
}
