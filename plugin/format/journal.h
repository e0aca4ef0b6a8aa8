/** A journal is a 16-byte header and then the records of records.h. It is only ever appended to. */
#ifndef NT_FORMAT_JOURNAL_H
#define NT_FORMAT_JOURNAL_H

#include "base/vec.h"
#include "format/records.h"

#define NT_JOURNAL_MAGIC "NUMATRCJ"
enum {
    NT_JOURNAL_VERSION = 1
};

struct nt_journal_header {
    char magic[8];
    uint32_t version;
    uint32_t unused;
};

/** Journal bytes that have not been written out yet. A zeroed buffer is empty. */
struct nt_journal_buffer {
    NT_VEC(unsigned char) bytes;
};

/** Appends the file's header. False when memory runs out, as for the functions below. */
bool nt_journal_begin(struct nt_journal_buffer *buffer);

/** Appends @p record, whose header is filled in on the way, and @p tail, which may be empty. */
bool nt_journal_append(struct nt_journal_buffer *buffer, enum nt_record_tag tag, uint32_t subject,
                       const void *record, size_t size, const void *tail, size_t tail_size);

/** Appends the record at the pointer @p record, which has no tail. */
#define NT_JOURNAL_APPEND(buffer, tag, subject, record) \
    nt_journal_append(buffer, tag, subject, record, sizeof *(record), NULL, 0)

bool nt_journal_append_string(struct nt_journal_buffer *buffer, uint32_t id, const char *text);

#endif
