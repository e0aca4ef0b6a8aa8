#include "decode/dwarf_cursor.h"

#include "base/compiler.h"

void nt_dwarf_cursor_init(struct nt_dwarf_cursor *cursor, const struct nt_process_image *image,
                          uint64_t start, uint64_t size)
{
    *cursor = (struct nt_dwarf_cursor){
        .image = image,
        .rest = {start, start + size},
        .failed = start + size < start,
    };
}

bool nt_dwarf_cursor_has_more(const struct nt_dwarf_cursor *cursor)
{
    return !cursor->failed && cursor->rest.start < cursor->rest.end;
}

void nt_dwarf_cursor_skip(struct nt_dwarf_cursor *cursor, uint64_t size)
{
    if (size > cursor->rest.end - cursor->rest.start)
        cursor->failed = true;
    else
        cursor->rest.start += size;
}

static bool refill(struct nt_dwarf_cursor *cursor)
{
    const uint64_t start = cursor->rest.start;
    const size_t wanted = NT_MIN(sizeof cursor->buffer, cursor->rest.end - start);
    const size_t got = cursor->image->read(cursor->image->context, start, cursor->buffer, wanted);
    cursor->buffered = (struct nt_address_range){start, start + got};
    return got > 0;
}

uint8_t nt_dwarf_cursor_byte(struct nt_dwarf_cursor *cursor)
{
    if (!nt_dwarf_cursor_has_more(cursor) ||
        (cursor->rest.start >= cursor->buffered.end && !refill(cursor))) {
        cursor->failed = true;
        return 0;
    }
    return cursor->buffer[cursor->rest.start++ - cursor->buffered.start];
}

uint64_t nt_dwarf_cursor_fixed(struct nt_dwarf_cursor *cursor, unsigned size)
{
    uint64_t value = 0;
    for (unsigned byte = 0; byte < size; byte++)
        value |= (uint64_t)nt_dwarf_cursor_byte(cursor) << (8 * byte);
    return value;
}

static uint64_t read_leb(struct nt_dwarf_cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = nt_dwarf_cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) ? value | (UINT64_MAX << 7 << shift) : value;
    }
    cursor->failed = true;
    return 0;
}

uint64_t nt_dwarf_cursor_uleb(struct nt_dwarf_cursor *cursor)
{
    return read_leb(cursor, false);
}

uint64_t nt_dwarf_cursor_sleb(struct nt_dwarf_cursor *cursor)
{
    return read_leb(cursor, true);
}

static uint64_t read_formatted(struct nt_dwarf_cursor *cursor, unsigned format)
{
    switch (format) {
    case NT_POINTER_NATIVE:
    case NT_POINTER_U64:
    case NT_POINTER_S64:
        return nt_dwarf_cursor_fixed(cursor, 8);
    case NT_POINTER_U32:
        return nt_dwarf_cursor_fixed(cursor, 4);
    case NT_POINTER_S32:
        return (uint64_t)(int32_t)nt_dwarf_cursor_fixed(cursor, 4);
    case NT_POINTER_U16:
        return nt_dwarf_cursor_fixed(cursor, 2);
    case NT_POINTER_S16:
        return (uint64_t)(int16_t)nt_dwarf_cursor_fixed(cursor, 2);
    case NT_POINTER_ULEB:
        return nt_dwarf_cursor_uleb(cursor);
    case NT_POINTER_SLEB:
        return nt_dwarf_cursor_sleb(cursor);
    default:
        cursor->failed = true;
        return 0;
    }
}

uint64_t nt_dwarf_cursor_pointer(struct nt_dwarf_cursor *cursor, unsigned encoding)
{
    const unsigned format = encoding & NT_POINTER_FORMAT_MASK, relation = encoding - format;
    const uint64_t origin = relation == NT_POINTER_FROM_ITSELF ? cursor->rest.start : 0;
    if (relation && relation != NT_POINTER_FROM_ITSELF)
        cursor->failed = true;
    return origin + read_formatted(cursor, format);
}
