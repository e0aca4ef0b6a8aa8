#include "format/journal.h"

#include <string.h>

bool nt_journal_begin(struct nt_journal_buffer *buffer)
{
    struct nt_journal_header header = {.version = NT_JOURNAL_VERSION};
    // NOLINTNEXTLINE(bugprone-not-null-terminated-result): the magic has no NUL
    memcpy(header.magic, NT_JOURNAL_MAGIC, sizeof header.magic);
    unsigned char *out = NT_VEC_EXTEND(&buffer->bytes, sizeof header);
    if (out)
        memcpy(out, &header, sizeof header);
    return out != NULL;
}

bool nt_journal_append(struct nt_journal_buffer *buffer, enum nt_record_tag tag, uint32_t subject,
                       const void *record, size_t size, const void *tail, size_t tail_size)
{
    const size_t padded = (size + tail_size + NT_RECORD_ALIGNMENT - 1) & ~(size_t)(NT_RECORD_ALIGNMENT - 1);
    unsigned char *out = padded <= NT_RECORD_LARGEST ? NT_VEC_EXTEND(&buffer->bytes, padded) : NULL;
    if (!out)
        return false;
    const struct nt_record_header header = {
        .tag = (uint8_t)tag, .size = padded & NT_RECORD_LARGEST, .subject = subject};
    memcpy(out, record, size);
    memcpy(out, &header, sizeof header);
    if (tail_size > 0)
        memcpy(out + size, tail, tail_size);
    return true;
}

bool nt_journal_append_string(struct nt_journal_buffer *buffer, uint32_t id, const char *text)
{
    const struct nt_string_record record = {0};
    return nt_journal_append(buffer, NT_RECORD_STRING, id, &record, sizeof record, text, strlen(text) + 1);
}
