/** The pages of x86-64. Every mapping, and every larger page, is made of whole small ones. */
#ifndef NT_BASE_PAGE_H
#define NT_BASE_PAGE_H

#include <stdint.h>

enum {
    NT_PAGE_SHIFT = 12,
    NT_PAGE_SIZE = 1 << NT_PAGE_SHIFT,
    NT_HUGE_PAGE_SHIFT = 21,
    NT_HUGE_PAGE_SIZE = 1 << NT_HUGE_PAGE_SHIFT,
};

static inline uint64_t nt_page_start(uint64_t address)
{
    return address / NT_PAGE_SIZE * NT_PAGE_SIZE;
}

static inline uint64_t nt_page_round_up(uint64_t address)
{
    return nt_page_start(address + NT_PAGE_SIZE - 1);
}

#endif
