/** Keeps this process's digest beside its journal, in jobs whose merge may take long. */
#ifndef NT_RUNTIME_DIGEST_FILE_H
#define NT_RUNTIME_DIGEST_FILE_H

#include "resolve/digest.h"
#include "runtime/output.h"

struct nt_digest_file {
    bool wanted;
    struct nt_digest digest;
    uint64_t room; /**< The most bytes that it may have. */
    uint64_t journal_size;
    uint64_t started;
    uint64_t least_interval;
    uint64_t due_at;
};

void nt_digest_file_init(struct nt_digest_file *file, const struct nt_setup *setup, uint64_t started);
void nt_digest_file_deinit(struct nt_digest_file *file);

/** Gives the bytes that the digest takes for itself out of the process's @p share of the disk. */
uint64_t nt_digest_file_reserve(struct nt_digest_file *file, uint64_t share, uint64_t traced_ranks);

/** Takes in the buffer of @p recorder, which has been written to the journal. Rewrites the file if it is due,
 * or if the journal has ended. A failure leaves the last one in place. */
void nt_digest_file_follow(struct nt_digest_file *file, const struct nt_recorder *recorder,
                           const struct nt_output *output, uint64_t now);

#endif
