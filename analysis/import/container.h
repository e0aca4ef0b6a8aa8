/** The two forms of a recording, file and pipe, as one sequence of descriptions and records. */
#ifndef NT_IMPORT_CONTAINER_H
#define NT_IMPORT_CONTAINER_H

#include "import/compressed.h"
#include "import/input.h"

#define NT_DIRECTORY_FORM                                                                             \
    "it is in the directory form of `perf record --threads`, which is not supported; record without " \
    "--threads"

/** Each function may stop the reading with an error. The bytes hold only during the call. */
struct nt_container_visitor {
    bool (*event)(void *context, struct nt_cursor attr, struct nt_cursor ids, struct nt_error *error);
    bool (*wants_feature)(uint64_t number);
    bool (*feature)(void *context, uint64_t number, struct nt_cursor bytes, struct nt_error *error);
    /** Never a compressed record, but those within. Reading past a record's end makes it count as damaged. */
    nt_record_taker *record;
    /** The next piece of the trace that follows the last AUXTRACE record. */
    bool (*trace)(void *context, struct nt_cursor bytes, struct nt_error *error);
    void *context;
};

/** Reads all of @p input. A file that comes through a pipe is first copied into the directory @p scratch. */
bool nt_container_read(struct nt_input *input, const char *scratch,
                       const struct nt_container_visitor *visitor, struct nt_error *error);

#endif
