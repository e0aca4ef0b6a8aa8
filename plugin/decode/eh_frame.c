#include "decode/eh_frame.h"

enum {
    RETURN_ADDRESS_COLUMN = 16,
    MAX_ENTRY_SIZE = 1 << 24, /* Also refuses the 64-bit format, which no linker writes here. */
    MAX_AUGMENTATION_LETTERS = 8,
};

/** The search table, in the one layout that linkers write. */
struct table {
    const struct nt_process_image *image;
    uint64_t header;
    uint64_t rows;
    uint32_t count;
};

struct row {
    uint64_t code;
    uint64_t entry;
};

static bool open_table(const struct nt_process_image *image, uint64_t ip, struct table *table)
{
    const uint64_t header = image->find_eh_frame_hdr(image->context, ip);
    struct {
        uint8_t version, frame_encoding, count_encoding, row_encoding;
    } start;
    if (!header || image->read(image->context, header, &start, sizeof start) != sizeof start)
        return false;
    const unsigned frame_format = start.frame_encoding & NT_POINTER_FORMAT_MASK;
    if (start.version != 1 || (frame_format != NT_POINTER_S32 && frame_format != NT_POINTER_U32) ||
        start.count_encoding != NT_POINTER_U32 ||
        start.row_encoding != (NT_POINTER_FROM_HEADER | NT_POINTER_S32))
        return false;
    *table = (struct table){.image = image, .header = header, .rows = header + 12};
    return image->read(image->context, header + 8, &table->count, sizeof table->count) == sizeof table->count;
}

static bool read_row(const struct table *table, uint32_t index, struct row *row)
{
    int32_t offsets[2];
    const uint64_t address = table->rows + index * sizeof offsets;
    if (index >= table->count ||
        table->image->read(table->image->context, address, offsets, sizeof offsets) != sizeof offsets)
        return false;
    *row = (struct row){table->header + (uint64_t)offsets[0], table->header + (uint64_t)offsets[1]};
    return true;
}

/** The number of rows that start at or before @p ip; 0 if the table cannot be read. */
static uint32_t count_rows_up_to(const struct table *table, uint64_t ip)
{
    uint32_t low = 0, high = table->count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        struct row row;
        if (!read_row(table, middle, &row))
            return 0;
        if (row.code <= ip)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/** Confines @p cursor to the length that the entry at @p address declares. */
static void open_entry(struct nt_dwarf_cursor *cursor, const struct nt_process_image *image, uint64_t address)
{
    nt_dwarf_cursor_init(cursor, image, address, 4);
    const uint64_t size = nt_dwarf_cursor_fixed(cursor, 4);
    nt_dwarf_cursor_init(cursor, image, address + 4, size <= MAX_ENTRY_SIZE ? size : 0);
}

static bool parse_augmentation_data(struct nt_dwarf_cursor *cursor, const char *letters,
                                    struct nt_frame_entry *entry)
{
    const uint64_t size = nt_dwarf_cursor_uleb(cursor), start = cursor->rest.start;
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->pointer_encoding = nt_dwarf_cursor_byte(cursor);
        else if (*letters == 'P') /* The personality routine, which is only stepped over. */
            nt_dwarf_cursor_pointer(cursor, nt_dwarf_cursor_byte(cursor) & NT_POINTER_FORMAT_MASK);
        else if (*letters == 'L')
            nt_dwarf_cursor_byte(cursor);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
        else
            return false;
    }
    nt_dwarf_cursor_skip(cursor, size - (cursor->rest.start - start));
    return true;
}

static bool parse_common_entry(const struct nt_process_image *image, uint64_t address,
                               struct nt_frame_entry *entry)
{
    struct nt_dwarf_cursor cursor;
    open_entry(&cursor, image, address);
    const uint64_t id = nt_dwarf_cursor_fixed(&cursor, 4);
    const uint8_t version = nt_dwarf_cursor_byte(&cursor);
    if (id != 0 || (version != 1 && version != 3))
        return false;

    char letters[MAX_AUGMENTATION_LETTERS + 1] = {0};
    for (size_t count = 0; (letters[count] = (char)nt_dwarf_cursor_byte(&cursor)); count++)
        if (count == MAX_AUGMENTATION_LETTERS)
            return false;
    entry->code_alignment = nt_dwarf_cursor_uleb(&cursor);
    entry->data_alignment = nt_dwarf_cursor_sleb(&cursor);
    if (nt_dwarf_cursor_uleb(&cursor) != RETURN_ADDRESS_COLUMN)
        return false;
    entry->has_augmentation_data = letters[0] == 'z';
    if (letters[0] && !(entry->has_augmentation_data && parse_augmentation_data(&cursor, letters + 1, entry)))
        return false;
    entry->common_program = cursor.rest;
    return !cursor.failed;
}

static bool parse_entry(const struct nt_process_image *image, uint64_t address, struct nt_frame_entry *entry)
{
    *entry = (struct nt_frame_entry){0};
    struct nt_dwarf_cursor cursor;
    open_entry(&cursor, image, address);
    const uint64_t common_distance = nt_dwarf_cursor_fixed(&cursor, 4);
    if (!common_distance || !parse_common_entry(image, address + 4 - common_distance, entry))
        return false;
    entry->code.start = nt_dwarf_cursor_pointer(&cursor, entry->pointer_encoding);
    entry->code.end = entry->code.start +
                      nt_dwarf_cursor_pointer(&cursor, entry->pointer_encoding & NT_POINTER_FORMAT_MASK);
    if (entry->has_augmentation_data)
        nt_dwarf_cursor_skip(&cursor, nt_dwarf_cursor_uleb(&cursor));
    entry->program = cursor.rest;
    return !cursor.failed;
}

/** The last entry that starts at or before @p ip, and the index of the row after it. */
static bool find_nearest(const struct table *table, uint64_t ip, struct nt_frame_entry *entry, uint32_t *next)
{
    struct row row;
    *next = count_rows_up_to(table, ip);
    return *next > 0 && read_row(table, *next - 1, &row) && parse_entry(table->image, row.entry, entry) &&
           entry->code.start <= ip;
}

bool nt_eh_frame_find(const struct nt_process_image *image, uint64_t ip, struct nt_frame_entry *entry)
{
    struct table table;
    uint32_t next;
    return open_table(image, ip, &table) && find_nearest(&table, ip, entry, &next) && ip < entry->code.end;
}

bool nt_eh_frame_find_gap(const struct nt_process_image *image, uint64_t ip, struct nt_address_range *gap)
{
    struct table table;
    struct nt_frame_entry before;
    struct row after;
    uint32_t next;
    if (!open_table(image, ip, &table) || !find_nearest(&table, ip, &before, &next) ||
        !read_row(&table, next, &after))
        return false;
    *gap = (struct nt_address_range){before.code.end, after.code};
    return gap->start <= ip && ip < gap->end;
}
