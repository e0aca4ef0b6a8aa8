#include "import/container.h"

#include <inttypes.h>

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    FEATURE_WORDS = 4,
    PIECE_OF_TRACE = 64 << 10,
};

struct section {
    uint64_t offset;
    uint64_t size;
};

struct file_header {
    char magic[MAGIC_SIZE];
    uint64_t size;
    uint64_t attr_entry_size;
    struct section attrs, data, unused;
    uint64_t features[FEATURE_WORDS];
};

struct reader {
    struct nt_input *input;
    const struct nt_container_visitor *visitor;
    struct nt_compressed *compressed; /**< NULL until it is needed. */
    uint64_t record_offset;
};

static bool fail_as_damaged(const struct reader *reader, const char *what, struct nt_error *error)
{
    return nt_fail(error, "it is damaged: %s at byte %" PRIu64, what, reader->record_offset);
}

static bool take_attr_record(struct reader *reader, struct nt_cursor *body, struct nt_error *error)
{
    struct nt_cursor start = *body;
    nt_cursor_u32(&start);
    const uint32_t stated = nt_cursor_u32(&start), size = stated ? stated : PERF_ATTR_SIZE_VER0;
    const struct nt_cursor attr = {.next = nt_cursor_take(body, size, 1), .left = size};
    return body->overrun || reader->visitor->event(reader->visitor->context, attr, *body, error);
}

static bool take_feature_record(struct reader *reader, struct nt_cursor *body, struct nt_error *error)
{
    const struct nt_container_visitor *visitor = reader->visitor;
    const uint64_t number = nt_cursor_u64(body);
    return !visitor->wants_feature(number) || visitor->feature(visitor->context, number, *body, error);
}

static bool take_plain_record(void *context, struct nt_perf_record *record, struct nt_error *error)
{
    struct reader *reader = context;
    bool taken;
    if (record->type == NT_PERF_RECORD_ATTR)
        taken = take_attr_record(reader, &record->body, error);
    else if (record->type == NT_PERF_RECORD_FEATURE)
        taken = take_feature_record(reader, &record->body, error);
    else
        taken = reader->visitor->record(reader->visitor->context, record, error);
    return record->body.overrun ? fail_as_damaged(reader, "a record is too short for its contents", error)
                                : taken;
}

static bool take_record(struct reader *reader, struct nt_perf_record *record, struct nt_error *error)
{
    if (record->type != NT_PERF_RECORD_COMPRESSED && record->type != NT_PERF_RECORD_COMPRESSED2)
        return take_plain_record(reader, record, error);
    if (!reader->compressed)
        reader->compressed = nt_compressed_create();
    return nt_compressed_feed(reader->compressed, record, take_plain_record, reader, error);
}

/** Two types of record are followed by bytes that their size does not count. */
static uint64_t size_of_sequel(struct nt_perf_record record)
{
    if (record.type == NT_PERF_RECORD_AUXTRACE)
        return nt_cursor_u64(&record.body);
    return record.type == NT_PERF_RECORD_TRACING_DATA ? nt_cursor_u32(&record.body) : 0;
}

static bool read_sequel(struct reader *reader, uint64_t size, bool is_trace, struct nt_error *error)
{
    for (struct nt_cursor piece; size > 0; size -= piece.left)
        if (!nt_input_take(reader->input, NT_MIN(size, (uint64_t)PIECE_OF_TRACE), &piece, error) ||
            (is_trace && !reader->visitor->trace(reader->visitor->context, piece, error)))
            return false;
    return true;
}

static bool read_record(struct reader *reader, uint64_t end, struct nt_error *error)
{
    struct nt_input *input = reader->input;
    struct nt_cursor bytes;
    reader->record_offset = input->offset;
    if (!nt_input_peek(input, sizeof(struct perf_event_header), &bytes, error))
        return false;
    const size_t size = nt_perf_record_size(bytes.next);
    if (size < sizeof(struct perf_event_header) || size > end - input->offset)
        return fail_as_damaged(reader, "a record has an impossible size", error);
    if (!nt_input_take(input, size, &bytes, error))
        return false;
    struct nt_perf_record record = nt_perf_record_at(bytes.next);
    const uint64_t sequel = size_of_sequel(record);
    if (sequel > end - input->offset)
        return fail_as_damaged(reader, "a trace has an impossible size", error);
    return take_record(reader, &record, error) &&
           read_sequel(reader, sequel, record.type == NT_PERF_RECORD_AUXTRACE, error);
}

/** Up to the offset @p end, or with UINT64_MAX to the end of the input. */
static bool read_records(struct reader *reader, uint64_t end, struct nt_error *error)
{
    while (end == UINT64_MAX ? !nt_input_at_end(reader->input) : reader->input->offset < end)
        if (!read_record(reader, end, error))
            return false;
    return !reader->compressed || !nt_compressed_is_midway(reader->compressed) ||
           nt_fail(error,
                   "it is cut short: its compressed data ends within a record; copy or record it again");
}

static bool read_section(struct nt_input *input, struct section section, struct nt_cursor *bytes,
                         struct nt_error *error)
{
    nt_input_seek(input, section.offset);
    return nt_input_take(input, section.size, bytes, error);
}

static bool read_copy(struct nt_input *input, uint64_t offset, void *out, size_t size, struct nt_error *error)
{
    struct nt_cursor bytes;
    if (!read_section(input, (struct section){offset, size}, &bytes, error))
        return false;
    memcpy(out, bytes.next, size);
    return true;
}

/** Whether the file holds all of @p section, which is not read. */
static bool check_section(struct nt_input *input, struct section section, struct nt_error *error)
{
    struct nt_cursor nothing;
    const uint64_t end =
        section.size > UINT64_MAX - section.offset ? UINT64_MAX : section.offset + section.size;
    return end <= input->size || read_section(input, (struct section){end, 0}, &nothing, error);
}

static bool read_events(struct reader *reader, const struct file_header *header, struct nt_error *error)
{
    const uint64_t entry_size = header->attr_entry_size;
    if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) || header->attrs.size % entry_size != 0)
        return nt_fail(error, "it is damaged: its list of events has an impossible size");
    for (uint64_t at = header->attrs.offset; at < header->attrs.offset + header->attrs.size;
         at += entry_size) {
        struct perf_event_attr attr;
        const size_t size = NT_MIN(entry_size - sizeof(struct section), sizeof attr);
        struct section id_list;
        struct nt_cursor ids;
        if (!read_copy(reader->input, at, &attr, size, error) ||
            !read_copy(reader->input, at + entry_size - sizeof id_list, &id_list, sizeof id_list, error) ||
            !read_section(reader->input, id_list, &ids, error) ||
            !reader->visitor->event(reader->visitor->context,
                                    (struct nt_cursor){.next = (const unsigned char *)&attr, .left = size},
                                    ids, error))
            return false;
    }
    return true;
}

static bool read_features(struct reader *reader, const struct file_header *header, struct nt_error *error)
{
    const struct nt_container_visitor *visitor = reader->visitor;
    uint64_t entry = header->data.offset + header->data.size;
    for (unsigned number = 0; number < 64 * FEATURE_WORDS; number++) {
        if (!(header->features[number / 64] >> number % 64 & 1))
            continue;
        struct section section;
        struct nt_cursor bytes;
        if (!read_copy(reader->input, entry, &section, sizeof section, error) ||
            !check_section(reader->input, section, error))
            return false;
        if (visitor->wants_feature(number) && !(read_section(reader->input, section, &bytes, error) &&
                                                visitor->feature(visitor->context, number, bytes, error)))
            return false;
        entry += sizeof section;
    }
    return true;
}

static bool read_file(struct reader *reader, struct nt_error *error)
{
    struct file_header header;
    if (!read_copy(reader->input, 0, &header, sizeof header, error))
        return false;
    if (header.data.size == 0)
        return nt_fail(
            error,
            "perf did not finish it: it was killed, or is still recording; end perf with Ctrl-C or SIGTERM");
    if (!check_section(reader->input, header.attrs, error) ||
        !check_section(reader->input, header.data, error) || !read_events(reader, &header, error) ||
        !read_features(reader, &header, error))
        return false;
    nt_input_seek(reader->input, header.data.offset);
    return read_records(reader, header.data.offset + header.data.size, error);
}

static bool check_magic(struct nt_input *input, struct nt_error *error)
{
    static const struct {
        const char *magic, *refusal;
    } others[] = {
        {"2ELIFREP",
         "it was recorded on a big-endian machine, and only little-endian recordings are supported"},
        {"PERFFILE", "it is in perf's first format, which is not supported; record with a newer perf"},
        {"\x1f\x8b", "it is packed with gzip; use `zcat FILE | numatrace import -`"},
        {"\x28\xb5\x2f\xfd", "it is packed with zstd; use `zstdcat FILE | numatrace import -`"},
    };
    struct nt_cursor bytes;
    if (nt_input_at_end(input))
        return nt_fail(error, "it is empty");
    if (!nt_input_peek(input, MAGIC_SIZE, &bytes, error))
        return false;
    for (size_t i = 0; i < NT_COUNT_OF(others); i++)
        if (memcmp(bytes.next, others[i].magic, strlen(others[i].magic)) == 0)
            return nt_fail(error, "%s", others[i].refusal);
    return memcmp(bytes.next, "PERFILE2", MAGIC_SIZE) == 0 ||
           nt_fail(error, "it is not a perf recording; `perf mem record PROGRAM` makes one");
}

static bool read_either_form(struct reader *reader, const char *scratch, struct nt_error *error)
{
    struct nt_input *input = reader->input;
    struct nt_cursor start;
    if (!check_magic(input, error) || !nt_input_peek(input, PIPE_HEADER_SIZE, &start, error))
        return false;
    nt_cursor_take(&start, MAGIC_SIZE, 1);
    const uint64_t header_size = nt_cursor_u64(&start);
    if (header_size == PIPE_HEADER_SIZE)
        return nt_input_take(input, PIPE_HEADER_SIZE, &start, error) &&
               read_records(reader, UINT64_MAX, error);
    if (header_size != sizeof(struct file_header))
        return nt_fail(error, "it is damaged: its header has a size of %" PRIu64 " bytes", header_size);
    return (input->seekable || nt_input_spool(input, scratch, error)) && read_file(reader, error);
}

bool nt_container_read(struct nt_input *input, const char *scratch,
                       const struct nt_container_visitor *visitor, struct nt_error *error)
{
    struct reader reader = {.input = input, .visitor = visitor};
    const bool read = read_either_form(&reader, scratch, error);
    nt_compressed_destroy(reader.compressed);
    return read;
}
