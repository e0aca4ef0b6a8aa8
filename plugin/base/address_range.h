/** The addresses from `start` up to, but without, `end`. */
#ifndef NT_BASE_ADDRESS_RANGE_H
#define NT_BASE_ADDRESS_RANGE_H

#include <stdbool.h>
#include <stdint.h>

struct nt_address_range {
    uint64_t start;
    uint64_t end;
};

static inline bool nt_address_range_holds(struct nt_address_range range, uint64_t address)
{
    return address - range.start < range.end - range.start;
}

#endif
