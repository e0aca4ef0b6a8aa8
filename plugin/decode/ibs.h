/** The raw registers of AMD's instruction-based sampling (`ibs_op`). */
#ifndef NT_DECODE_IBS_H
#define NT_DECODE_IBS_H

#include "decode/data_source.h"

#include <stdbool.h>
#include <stddef.h>

/** What a processor's registers cannot be trusted with. */
struct nt_ibs_quirks {
    bool erratum_1293;     /**< Some operations report a wrong source. */
    bool lacks_line_state; /**< Zen 3: every line that is found in a cache reads as modified. */
};

struct nt_ibs_quirks nt_ibs_quirks_of(unsigned family, unsigned model);

/**
 * Decodes the @p size bytes of PERF_SAMPLE_RAW, however aligned. False if they are too few. IBS picks any
 * operation: one that neither loads nor stores gives only its ip. Only a load that missed L1 has a latency.
 */
bool nt_ibs_decode(const void *raw, size_t size, struct nt_ibs_quirks quirks,
                   struct nt_hardware_sample *sample);

#endif
