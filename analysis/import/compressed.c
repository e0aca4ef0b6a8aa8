#include "import/compressed.h"

#include "base/memory.h"

#include <zstd.h>

enum {
    ROOM = 4 * (UINT16_MAX + 1), /**< Several of the longest records. */
    /* Real records differ, if only in their times, and so take a byte or more each; and even copies of stacks
     * shrink less than this. A small file that unpacks to far more would only waste time and fill the disk.
     */
    MOST_RECORDS_PER_BYTE = 64,
    MOST_GROWTH = 8192,
    FREE_BYTES =
        4096, /**< Added to what was read, since a stream may start out more regular than it goes on. */
};

struct nt_compressed {
    ZSTD_DStream *zstd;
    uint64_t bytes_read;
    uint64_t bytes_unpacked;
    uint64_t records;
    size_t filled;
    unsigned char unpacked[ROOM];
};

struct nt_compressed *nt_compressed_create(void)
{
    struct nt_compressed *stream = nt_alloc(1, sizeof *stream);
    stream->zstd = ZSTD_createDStream();
    return stream;
}

void nt_compressed_destroy(struct nt_compressed *stream)
{
    if (stream)
        ZSTD_freeDStream(stream->zstd);
    nt_free(stream);
}

static bool give_records(struct nt_compressed *stream, nt_record_taker *take, void *context,
                         struct nt_error *error)
{
    size_t done = 0;
    for (size_t size; stream->filled - done >= sizeof(struct perf_event_header); done += size) {
        size = nt_perf_record_size(stream->unpacked + done);
        if (size < sizeof(struct perf_event_header))
            return nt_fail(error, "it is damaged: a compressed record has a size of %zu bytes", size);
        if (size > stream->filled - done)
            break;
        stream->records++;
        struct nt_perf_record record = nt_perf_record_at(stream->unpacked + done);
        if (!take(context, &record, error))
            return false;
    }
    stream->bytes_unpacked += done;
    stream->filled -= done;
    memmove(stream->unpacked, stream->unpacked + done, stream->filled);
    return true;
}

static bool check_growth(const struct nt_compressed *stream, struct nt_error *error)
{
    const uint64_t size = stream->bytes_read + FREE_BYTES;
    return (stream->bytes_unpacked / MOST_GROWTH <= size &&
            stream->records / MOST_RECORDS_PER_BYTE <= size) ||
           nt_fail(
               error,
               "it unpacks to more than %d times its size or %d records per byte, which no recording does",
               MOST_GROWTH, MOST_RECORDS_PER_BYTE);
}

bool nt_compressed_feed(struct nt_compressed *stream, struct nt_perf_record *outer, nt_record_taker *take,
                        void *context, struct nt_error *error)
{
    const uint64_t size =
        outer->type == NT_PERF_RECORD_COMPRESSED2 ? nt_cursor_u64(&outer->body) : outer->body.left;
    ZSTD_inBuffer in = {.src = nt_cursor_take(&outer->body, size, 1), .size = size};
    if (outer->body.overrun)
        return nt_fail(error, "it is damaged: compressed data is longer than its record");
    if (!stream->zstd)
        return nt_fail(error, "there is no memory to unpack it");
    stream->bytes_read += size;
    /* Output that filled the room may not be all that the input holds. */
    for (bool full = false; in.pos < in.size || full;) {
        ZSTD_outBuffer out = {stream->unpacked, ROOM, stream->filled};
        const size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
        if (ZSTD_isError(result))
            return nt_fail(error, "it is damaged: its compressed data cannot be unpacked (%s)",
                           ZSTD_getErrorName(result));
        stream->filled = out.pos;
        full = out.pos == ROOM;
        if (!give_records(stream, take, context, error) || !check_growth(stream, error))
            return false;
    }
    return true;
}

bool nt_compressed_is_midway(const struct nt_compressed *stream)
{
    return stream->filled > 0;
}
