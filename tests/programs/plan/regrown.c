/* Prints how often pages were asked to move back: for a block that realloc keeps, and for a new one. */
#include <malloc.h>
#include <numaif.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SIZE = 1 << 20
};

static volatile int moves;

long mbind(void *start, unsigned long len, int mode, const unsigned long *nmask, unsigned long maxnode,
           unsigned flags)
{
    moves += mode == MPOL_DEFAULT && (flags & MPOL_MF_MOVE);
    return syscall(SYS_mbind, start, len, mode, nmask, maxnode, flags);
}

static __attribute__((noinline)) void *filled(void *block)
{
    if (!block)
        abort();
    memset(block, 1, SIZE);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

int main(void)
{
    mallopt(M_MMAP_THRESHOLD, 8 * SIZE);
    mallopt(M_TRIM_THRESHOLD, 16 * SIZE);
    void *kept = filled(malloc(SIZE + SIZE / 2)); // kept
    kept = filled(realloc(kept, SIZE));
    const int for_kept = moves;
    free(filled(malloc(SIZE))); // released
    free(filled(malloc(SIZE)));
    printf("%d %d\n", for_kept, moves - for_kept);
    free(kept);
    return 0;
}
