/**
 * What it takes to read one process's events, which are written before the job's ids and clock are known.
 * These tables lie in the local definitions of its first location.
 */
#ifndef NT_ARCHIVE_PROCESS_TABLES_H
#define NT_ARCHIVE_PROCESS_TABLES_H

#include "catalog/tables.h"

/** Where an object lay. */
struct nt_block {
    uint64_t address;
    uint64_t size;
    uint32_t object;
};

/** A piece of an event file. Sorted by thread, then by place in the file. */
struct nt_chunk {
    uint32_t thread; /**< Its index within the process. */
    uint32_t size;
    uint64_t events; /**< In this chunk and the ones before it. */
    uint64_t checksum;
};

/** What to add to the process's clock at `time` to get the archive's. Linear in between, and beyond. */
struct nt_clock_offset {
    uint64_t time;
    int64_t offset;
};

typedef NT_VEC(struct nt_block) nt_blocks;
typedef NT_VEC(struct nt_chunk) nt_chunks;
typedef NT_VEC(struct nt_clock_offset) nt_clock_offsets; /**< None, or at least two by rising time. */

/** For each id of the process, from 0, that of the job. */
typedef NT_VEC(uint32_t) nt_id_map;

struct nt_process_tables {
    nt_id_map frames;
    nt_id_map contexts;
    nt_blocks blocks; /**< Row 0 is blank. */
    nt_chunks chunks;
    nt_clock_offsets clock;
};

#define NT_CHUNK_COLUMNS                                                                 \
    NT_NUMBER(nt_chunk, thread), NT_NUMBER(nt_chunk, size), NT_NUMBER(nt_chunk, events), \
        NT_NUMBER(nt_chunk, checksum)

/** Describes struct nt_process_tables for tables.h. References to the catalog are plain numbers here. */
extern const struct nt_table_type *const nt_process_tables_schema[];

/** @p time on the archive's clock. */
uint64_t nt_clock_offsets_apply(const nt_clock_offsets *offsets, uint64_t time);

#endif
