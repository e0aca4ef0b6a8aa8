#include "import/input.h"

#include "base/clock.h"
#include "base/file.h"
#include "merge/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_AHEAD = 256 << 10
};

void nt_input_init(struct nt_input *input, int fd)
{
    struct stat status;
    *input = (struct nt_input){.fd = fd, .modified = nt_clock_read(CLOCK_REALTIME), .spool = -1};
    input->seekable = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (input->seekable) {
        input->size = (uint64_t)status.st_size;
        input->modified = nt_nanoseconds(status.st_mtim);
    }
}

void nt_input_deinit(struct nt_input *input)
{
    NT_VEC_FREE(&input->buffer);
    if (input->spool >= 0)
        close(input->spool);
}

/** Buffers @p wanted bytes. If not, errno is 0 at the end of the input. */
static bool fill(struct nt_input *input, size_t wanted)
{
    const size_t kept = input->buffer.count - input->consumed;
    if (input->buffer.items && kept >= wanted)
        return true;
    NT_VEC_RESERVE(&input->buffer, wanted + READ_AHEAD);
    memmove(input->buffer.items, input->buffer.items + input->consumed, kept);
    input->consumed = 0;
    for (input->buffer.count = kept; input->buffer.count < wanted;) {
        const size_t have = input->buffer.count, room = wanted + READ_AHEAD - have;
        unsigned char *end = input->buffer.items + have;
        errno = 0;
        const ssize_t got = input->seekable ? pread(input->fd, end, room, (off_t)(input->offset + have))
                                            : read(input->fd, end, room);
        if (got > 0)
            input->buffer.count += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool fail_as_cut(uint64_t size, struct nt_error *error)
{
    return nt_fail(error,
                   "it is cut short: it ends after %" PRIu64
                   " bytes, before all that it announces; copy or record it again",
                   size);
}

bool nt_input_peek(struct nt_input *input, uint64_t size, struct nt_cursor *bytes, struct nt_error *error)
{
    if (input->seekable && (input->offset > input->size || size > input->size - input->offset))
        return fail_as_cut(input->size, error);
    if (size > NT_LARGEST_SECTION)
        return nt_fail(error,
                       "it is damaged: it announces a section of %" PRIu64 " bytes, and the limit is %d MiB",
                       size, NT_LARGEST_SECTION >> 20);
    if (!fill(input, size))
        return errno ? nt_fail(error, "%s", strerror(errno))
                     : fail_as_cut(input->offset + input->buffer.count, error);
    *bytes = (struct nt_cursor){.next = input->buffer.items + input->consumed, .left = size};
    return true;
}

bool nt_input_take(struct nt_input *input, uint64_t size, struct nt_cursor *bytes, struct nt_error *error)
{
    if (!nt_input_peek(input, size, bytes, error))
        return false;
    input->consumed += size;
    input->offset += size;
    return true;
}

bool nt_input_at_end(struct nt_input *input)
{
    return input->seekable ? input->offset >= input->size : !fill(input, 1) && errno == 0;
}

void nt_input_seek(struct nt_input *input, uint64_t offset)
{
    const uint64_t first = input->offset - input->consumed;
    if (offset >= first && offset - first <= input->buffer.count)
        input->consumed = offset - first;
    else
        input->consumed = input->buffer.count = 0;
    input->offset = offset;
}

bool nt_input_spool(struct nt_input *input, const char *directory, struct nt_error *error)
{
    struct nt_file_path path = nt_path_in(directory, "input.XXXXXX");
    input->spool = mkstemp(path.text);
    bool written = input->spool >= 0 && unlink(path.text) == 0;
    while (written && !nt_input_at_end(input)) {
        struct nt_cursor bytes;
        if (!nt_input_take(input, NT_MAX(input->buffer.count - input->consumed, 1), &bytes, error))
            return false;
        written = nt_file_write_all(input->spool, bytes.next, bytes.left);
    }
    if (!written)
        return nt_fail(error, "cannot keep a copy of it in %s: %s; name the file instead of piping it",
                       directory, strerror(errno));
    input->fd = input->spool;
    input->seekable = true;
    input->size = input->offset;
    nt_input_seek(input, 0);
    return true;
}
