/* Preloaded, it stands in for an OTF2 that prints and crashes, as the real one can on a full disk. */
#include <stdio.h>
#include <stdlib.h>

void *OTF2_Archive_Open(void)
{
    fputs("free(): invalid pointer\n", stderr);
    abort();
}
