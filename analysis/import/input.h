/** Buffered reading of a file or a pipe. Each failure says where the input ended, or why it is unreadable. */
#ifndef NT_IMPORT_INPUT_H
#define NT_IMPORT_INPUT_H

#include "base/error.h"
#include "base/vec.h"
#include "decode/byte_cursor.h"

enum {
    NT_LARGEST_SECTION = 64 << 20 /**< The most that is read in one piece. */
};

struct nt_input {
    int fd;
    bool seekable;
    uint64_t size;     /**< Only if it is seekable. */
    uint64_t modified; /**< Wall-clock nanoseconds; for a pipe, when it was opened. */
    uint64_t offset;   /**< Of the next byte. */
    NT_VEC(unsigned char) buffer;
    size_t consumed; /**< Of the buffer. */
    int spool;       /**< Our own copy, or -1. */
};

/** Borrows @p fd. */
void nt_input_init(struct nt_input *input, int fd);
void nt_input_deinit(struct nt_input *input);

/** Gives the next @p size bytes, which hold until the next call, and stays before them. */
bool nt_input_peek(struct nt_input *input, uint64_t size, struct nt_cursor *bytes, struct nt_error *error);

/** Likewise, and moves past them. */
bool nt_input_take(struct nt_input *input, uint64_t size, struct nt_cursor *bytes, struct nt_error *error);

/** False also if reading fails, which the next call then reports. */
bool nt_input_at_end(struct nt_input *input);

/** For seekable input. */
void nt_input_seek(struct nt_input *input, uint64_t offset);

/** Makes a pipe, of which nothing has been taken, seekable by a nameless copy in @p directory. */
bool nt_input_spool(struct nt_input *input, const char *directory, struct nt_error *error);

#endif
