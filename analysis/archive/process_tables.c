#include "archive/process_tables.h"

#include <math.h>

/** An item of an nt_id_map, as a row. */
struct mapped_id {
    uint32_t row;
};

static const struct nt_table_type frames =
    NT_TABLE(nt_process_tables, frames, mapped_id, NT_TABLE_ROWS, NT_NUMBER(mapped_id, row));
static const struct nt_table_type contexts =
    NT_TABLE(nt_process_tables, contexts, mapped_id, NT_TABLE_ROWS, NT_NUMBER(mapped_id, row));
static const struct nt_table_type blocks =
    NT_TABLE(nt_process_tables, blocks, nt_block, NT_TABLE_ROWS, NT_NUMBER(nt_block, address),
             NT_NUMBER(nt_block, size), NT_NUMBER(nt_block, object));
static const struct nt_table_type chunks =
    NT_TABLE(nt_process_tables, chunks, nt_chunk, NT_TABLE_ROWS, NT_CHUNK_COLUMNS);
static const struct nt_table_type clock_offsets =
    NT_TABLE(nt_process_tables, clock, nt_clock_offset, NT_TABLE_ROWS, NT_NUMBER(nt_clock_offset, time),
             NT_NUMBER(nt_clock_offset, offset));

const struct nt_table_type *const nt_process_tables_schema[] = {&frames, &contexts,      &blocks,
                                                                &chunks, &clock_offsets, NULL};

uint64_t nt_clock_offsets_apply(const nt_clock_offsets *offsets, uint64_t time)
{
    if (offsets->count < 2)
        return time;
    const struct nt_clock_offset *from = offsets->items;
    while (from + 2 < offsets->items + offsets->count && from[1].time < time)
        from++;
    /* Unsigned, so that even nonsense is defined. */
    const int64_t rise = (int64_t)((uint64_t)from[1].offset - (uint64_t)from->offset);
    const double slope = (double)rise / (double)(from[1].time - from->time);
    return time + (uint64_t)from->offset + (uint64_t)llrint(slope * (double)(int64_t)(time - from->time));
}
