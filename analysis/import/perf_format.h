/** What perf adds to the kernel's records, and the kernel's numbers that older headers lack. */
#ifndef NT_IMPORT_PERF_FORMAT_H
#define NT_IMPORT_PERF_FORMAT_H

#include "decode/byte_cursor.h"

#include <linux/perf_event.h>

enum nt_perf_record_type {
    NT_PERF_RECORD_ATTR = 64,
    NT_PERF_RECORD_TRACING_DATA = 66,
    NT_PERF_RECORD_BUILD_ID = 67,
    NT_PERF_RECORD_FINISHED_ROUND = 68,
    NT_PERF_RECORD_AUXTRACE_INFO = 70,
    NT_PERF_RECORD_AUXTRACE = 71,
    NT_PERF_RECORD_EVENT_UPDATE = 78,
    NT_PERF_RECORD_TIME_CONV = 79,
    NT_PERF_RECORD_FEATURE = 80,
    NT_PERF_RECORD_COMPRESSED = 81,
    NT_PERF_RECORD_COMPRESSED2 = 83,
};

/** Bits of `misc`, each for one type of record. */
enum {
    NT_PERF_MISC_FORK_WITHOUT_MAPS = 1 << 13,
    NT_PERF_MISC_MMAP_BUILD_ID = 1 << 14,
    NT_PERF_MISC_BUILD_ID_SIZE = 1 << 15,
    NT_PERF_MISC_LOST_BY_FILTER = 1 << 15,
};

enum {
    NT_PERF_BUILD_ID_BYTES = 20,
    NT_PERF_MOST_CPUS = 16384, /**< Twice what Linux can be built for. */
};

#define NT_PERF_NO_TASK UINT32_MAX

struct nt_perf_record {
    uint32_t type;
    uint16_t misc;
    struct nt_cursor body; /**< What follows the header. */
};

/** The size of the record whose header lies at @p bytes. */
static inline size_t nt_perf_record_size(const void *bytes)
{
    struct perf_event_header header;
    memcpy(&header, bytes, sizeof header);
    return header.size;
}

/** The record at @p bytes, which is all there, and no shorter than its header. */
static inline struct nt_perf_record nt_perf_record_at(const unsigned char *bytes)
{
    struct perf_event_header header;
    memcpy(&header, bytes, sizeof header);
    return (struct nt_perf_record){
        header.type, header.misc, {.next = bytes + sizeof header, .left = header.size - sizeof header}};
}

#endif
