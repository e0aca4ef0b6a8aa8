/** From a sampler's raw sample to the access that it shows. */
#ifndef NT_INSPECT_ACCESS_H
#define NT_INSPECT_ACCESS_H

#include "decode/blame.h"
#include "format/records.h"
#include "samplers/sampler.h"

/** As in struct nt_sample_record. */
static inline uint8_t nt_size_code(uint64_t bytes)
{
    return bytes ? (uint8_t)(64 - __builtin_clzll(bytes)) : 0;
}

/** What the sampler itself knows. */
struct nt_sample_record nt_access_as_sampled(const struct nt_raw_sample *raw);

/**
 * Adds to that @p record what the instruction tells, and gives the instruction's address; 0 if unknown. For a
 * tick in the kernel, it is where the thread went in. @p fs_base is the thread's, or 0.
 */
uint64_t nt_access_decode(struct nt_blamer *blamer, const struct nt_raw_sample *raw, uint64_t fs_base,
                          struct nt_sample_record *record);

/** Whether its address is exact enough to ask for the page's node. */
static inline bool nt_access_has_page(const struct nt_sample_record *record)
{
    return (record->flags & NT_ACCESS_ADDRESSED) && !(record->flags & NT_ACCESS_BASE_ONLY);
}

#endif
