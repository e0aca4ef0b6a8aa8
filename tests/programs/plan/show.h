/* Prints "NAME POLICY NODES": the kernel's policy in the middle of a block, and the node of each 64th of it.
 */
#ifndef SHOW_H
#define SHOW_H

#include <numaif.h>
#include <stdint.h>
#include <stdio.h>

enum {
    MEBIBYTE = 1 << 20,
    SHOWN_PARTS = 64
};

static inline void show(const char *name, const void *block, size_t size)
{
    static const char *const policies[] = {"default", "preferred", "bind", "interleave", "local"};
    int policy = 0;
    get_mempolicy(&policy, NULL, 0, (char *)block + size / 2, MPOL_F_ADDR);
    printf("%s %s ", name, policies[policy % 5]);
    for (size_t part = 0; part < SHOWN_PARTS; part++) {
        /* Neighbouring pages too, or an even stride would meet only one node of an interleaved block. */
        void *page = (char *)block + size / SHOWN_PARTS * part + size / SHOWN_PARTS / 4 + part % 2 * 4096;
        int node = -1;
        move_pages(0, 1, &page, NULL, &node, 0);
        putchar(node < 0 ? '-' : '0' + node);
    }
    putchar('\n');
}

#endif
