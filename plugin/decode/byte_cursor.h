/** Reads little-endian fields from bytes of any alignment, and never from beyond them. */
#ifndef NT_DECODE_BYTE_CURSOR_H
#define NT_DECODE_BYTE_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct nt_cursor {
    const unsigned char *next;
    size_t left;
    bool overrun; /**< Something did not fit. Stays set. */
};

/** The next @p count items of @p size bytes, or NULL. */
static inline const void *nt_cursor_take(struct nt_cursor *cursor, uint64_t count, size_t size)
{
    if (count > cursor->left / size) {
        cursor->overrun = true;
        return NULL;
    }
    const void *bytes = cursor->next;
    cursor->next += count * size;
    cursor->left -= count * size;
    return bytes;
}

/** The next @p size bytes, at most 8, as a number; or 0. */
static inline uint64_t nt_cursor_number(struct nt_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const void *bytes = nt_cursor_take(cursor, 1, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint32_t nt_cursor_u32(struct nt_cursor *cursor)
{
    return (uint32_t)nt_cursor_number(cursor, sizeof(uint32_t));
}

static inline uint64_t nt_cursor_u64(struct nt_cursor *cursor)
{
    return nt_cursor_number(cursor, sizeof(uint64_t));
}

#endif
