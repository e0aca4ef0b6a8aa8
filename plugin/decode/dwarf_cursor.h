/** Reads DWARF's numbers from a range of the process image, and never from outside that range. */
#ifndef NT_DECODE_DWARF_CURSOR_H
#define NT_DECODE_DWARF_CURSOR_H

#include "base/address_range.h"
#include "decode/process_image.h"

#include <stdbool.h>

/** How .eh_frame writes an address: a format in the low four bits, and above them what it is relative to. */
enum nt_pointer_encoding {
    NT_POINTER_NATIVE = 0x00,
    NT_POINTER_ULEB = 0x01,
    NT_POINTER_U16 = 0x02,
    NT_POINTER_U32 = 0x03,
    NT_POINTER_U64 = 0x04,
    NT_POINTER_SLEB = 0x09,
    NT_POINTER_S16 = 0x0a,
    NT_POINTER_S32 = 0x0b,
    NT_POINTER_S64 = 0x0c,
    NT_POINTER_FORMAT_MASK = 0x0f,
    NT_POINTER_FROM_ITSELF = 0x10,
    NT_POINTER_FROM_HEADER = 0x30,
};

struct nt_dwarf_cursor {
    const struct nt_process_image *image;
    struct nt_address_range rest; /**< What is still to be read. */
    bool failed;                  /**< Stays set, and every later read gives 0. */
    struct nt_address_range buffered;
    uint8_t buffer[64];
};

void nt_dwarf_cursor_init(struct nt_dwarf_cursor *cursor, const struct nt_process_image *image,
                          uint64_t start, uint64_t size);
bool nt_dwarf_cursor_has_more(const struct nt_dwarf_cursor *cursor);
void nt_dwarf_cursor_skip(struct nt_dwarf_cursor *cursor, uint64_t size);

/** A little-endian number of @p size bytes, at most 8. */
uint64_t nt_dwarf_cursor_fixed(struct nt_dwarf_cursor *cursor, unsigned size);
uint8_t nt_dwarf_cursor_byte(struct nt_dwarf_cursor *cursor);
uint64_t nt_dwarf_cursor_uleb(struct nt_dwarf_cursor *cursor);
uint64_t nt_dwarf_cursor_sleb(struct nt_dwarf_cursor *cursor); /**< In two's complement. */

/** Fails on addresses that are indirect, or relative to anything but their own place. */
uint64_t nt_dwarf_cursor_pointer(struct nt_dwarf_cursor *cursor, unsigned encoding);

#endif
