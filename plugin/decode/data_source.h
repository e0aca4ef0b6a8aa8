/** What hardware samplers tell about an access. */
#ifndef NT_DECODE_DATA_SOURCE_H
#define NT_DECODE_DATA_SOURCE_H

#include "base/vocabulary.h"

struct nt_data_source {
    enum nt_level level;
    uint16_t flags; /**< Of enum nt_access_flag: LOAD, STORE, ATOMIC, MODIFIED, TLB_MISS and REMOTE. */
};

/** An operation as IBS or SPE describes it. What the hardware does not tell is zero. */
struct nt_hardware_sample {
    uint64_t ip;
    uint64_t address;
    uint64_t physical_address;
    uint32_t latency; /**< Core cycles. */
    uint8_t size;     /**< 1 + log2 of the bytes accessed. */
    struct nt_data_source source;
};

/** Decodes a `perf_mem_data_src` of any kernel and CPU. Zero and "not available" give no level or flag. */
struct nt_data_source nt_data_source_decode(uint64_t value);

#endif
