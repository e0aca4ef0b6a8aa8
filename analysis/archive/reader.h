/** Reads an archive back: its catalog, and then the samples of each thread as a stream. */
#ifndef NT_ARCHIVE_READER_H
#define NT_ARCHIVE_READER_H

#include "base/error.h"
#include "catalog/catalog.h"

/** A sample or a touch; see struct nt_sample_record. Its ids are valid rows of the catalog. */
struct nt_sample {
    uint64_t time;
    uint64_t address;
    uint64_t weight;
    uint64_t block_address; /**< Of the allocation, symbol, stack or mapping that holds `address`. */
    uint64_t block_size;    /**< 0 if unknown. */
    uint32_t frame;
    uint32_t object;
    uint32_t context;
    uint32_t cpu;
    uint16_t node;
    uint16_t flags;
    uint16_t latency;
    uint8_t level;
    uint8_t size;
    bool touch; /**< A sampled page fault, which does not count among the samples. */
};

typedef void nt_sample_visitor(void *context, const struct nt_sample *sample);

struct nt_process_tables;
struct nt_sample_record;

/**
 * From a process's own ids and clock to the catalog's. False if @p stored names a row that @p tables lack.
 */
bool nt_sample_restore(const struct nt_process_tables *tables, const struct nt_sample_record *stored,
                       bool touch, struct nt_sample *sample);

struct nt_archive;

/** Opens the archive in @p directory and reads its catalog. NULL on failure. */
struct nt_archive *nt_archive_open(const char *directory, struct nt_error *error);
void nt_archive_close(struct nt_archive *archive); /**< Accepts NULL. */

/** Every reference in it has been checked. */
const struct nt_catalog *nt_archive_catalog(const struct nt_archive *archive);

/**
 * Gives @p visit the samples and touches of a row of `threads`, in time order. Fastest in the order of the
 * rows. If that thread's files are cut or damaged, it gives what can be read, in bounded time, and then
 * fails; other threads can still be read.
 */
bool nt_archive_read_samples(struct nt_archive *archive, uint32_t thread, nt_sample_visitor *visit,
                             void *context, struct nt_error *error);

#endif
