/** The records within compressed records. All of these form one zstd stream, which is never closed. */
#ifndef NT_IMPORT_COMPRESSED_H
#define NT_IMPORT_COMPRESSED_H

#include "base/error.h"
#include "import/perf_format.h"

typedef bool nt_record_taker(void *context, struct nt_perf_record *record, struct nt_error *error);

struct nt_compressed;

struct nt_compressed *nt_compressed_create(void);
void nt_compressed_destroy(struct nt_compressed *stream); /**< Accepts NULL. */

/** Gives @p take each record that @p outer completes. The error is that of @p take, or tells the damage. */
bool nt_compressed_feed(struct nt_compressed *stream, struct nt_perf_record *outer, nt_record_taker *take,
                        void *context, struct nt_error *error);

/** Whether a record has begun, but not ended. */
bool nt_compressed_is_midway(const struct nt_compressed *stream);

#endif
