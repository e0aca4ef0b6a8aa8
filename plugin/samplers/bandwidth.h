/** The traffic of this host's memory controllers. It is every program's, so only one process counts it. */
#ifndef NT_SAMPLERS_BANDWIDTH_H
#define NT_SAMPLERS_BANDWIDTH_H

#include "base/error.h"
#include "base/vocabulary.h"

#include <stddef.h>

/** A memory controller, or all those of one socket and kind of memory. */
struct nt_bandwidth_source {
    char name[32];      /**< As in "imc 3"; empty for a socket's total. */
    const char *memory; /**< "DRAM" or "HBM". */
    uint32_t socket;
    bool undivided; /**< The hardware does not tell reads from writes: `read` holds both. */
};

struct nt_bandwidth;

/**
 * Starts counting. NULL on failure, with the cause in @p error. @p offered, which may be NULL, tells whether
 * the machine has counters that numatrace knows.
 */
struct nt_bandwidth *nt_bandwidth_open(bool *offered, struct nt_error *error);
void nt_bandwidth_close(struct nt_bandwidth *bandwidth); /**< Accepts NULL. */

/** The controllers and their totals. Valid until the closing. */
const struct nt_bandwidth_source *nt_bandwidth_sources(const struct nt_bandwidth *bandwidth, size_t *count);

/**
 * Each source's traffic in the @p duration nanoseconds since the last reading or the opening, valid until the
 * next. A counter that had to take turns is scaled to the whole time.
 */
const struct nt_traffic *nt_bandwidth_read(struct nt_bandwidth *bandwidth, uint64_t *duration);

#endif
