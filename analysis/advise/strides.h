/**
 * Finds threads that write alternate elements of an array. They share every cache line of it, but if it is
 * large, no two samples meet in one. What shows it is that each thread keeps to its own multiples of a
 * stride.
 */
#ifndef NT_ADVISE_STRIDES_H
#define NT_ADVISE_STRIDES_H

#include "advise/access.h"

/** One thread's writes to one object from one instruction. */
struct nt_stride {
    uint32_t frame;
    uint32_t object;
    uint32_t thread;
    uint32_t line;
    uint32_t width;
    uint64_t low, high; /**< Addresses. */
    uint64_t stride;    /**< The greatest divisor of the distances between its addresses. */
    uint64_t samples;
    uint64_t cost;
    bool interleaved; /**< Another thread writes between its addresses, within the same cache lines. */
};

/** A zeroed log is empty. */
struct nt_stride_log {
    NT_VEC(struct nt_stride) strides;
    struct nt_map positions;
};

/** Only a hint that @p access is about to be added. */
void nt_stride_log_expect(const struct nt_stride_log *log, const struct nt_access *access,
                          enum nt_fetch round);
void nt_stride_log_add(struct nt_stride_log *log, const struct nt_access *access);
/** After the last sample: sets `interleaved`. */
void nt_stride_log_conclude(struct nt_stride_log *log);
void nt_stride_log_free(struct nt_stride_log *log);

#endif
