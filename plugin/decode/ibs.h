/** The raw registers of AMD's instruction-based sampling (`ibs_op`). */
#ifndef NT_DECODE_IBS_H
#define NT_DECODE_IBS_H

#include "decode/data_source.h"

#include <stdbool.h>
#include <stddef.h>

/** Whether a CPU has erratum 1293, by which some operations report a wrong source. */
static inline bool nt_ibs_has_erratum_1293(unsigned family, unsigned model)
{
    return family == 0x19 && model <= 0xf;
}

/** Zen 3 does not give the state of a line that it finds in a cache, so every such line reads as modified. */
static inline bool nt_ibs_lacks_line_state(unsigned family, unsigned model)
{
    return family == 0x19 && (model <= 0xf || (model >= 0x20 && model <= 0x5f));
}

/**
 * Decodes the @p size bytes of PERF_SAMPLE_RAW, however aligned. False if they are too few. IBS picks any
 * operation: one that neither loads nor stores gives only its ip. Only a load that missed L1 has a latency.
 */
bool nt_ibs_decode(const void *raw, size_t size, bool erratum_1293, struct nt_hardware_sample *sample);

#endif
