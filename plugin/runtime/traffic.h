/** The host's memory traffic in the journal, for the one process of the host that counts it. */
#ifndef NT_RUNTIME_TRAFFIC_H
#define NT_RUNTIME_TRAFFIC_H

#include "resolve/slots.h"
#include "samplers/bandwidth.h"

/** A zeroed log counts nothing. */
struct nt_traffic_log {
    struct nt_bandwidth *bandwidth;
    uint64_t written_at;
};

/** If the machine has counters that cannot be opened, the report gets a note. */
void nt_traffic_log_start(struct nt_traffic_log *log, struct nt_slots *slots);

/** Writes a reading if one is due. @p horizon is that of the last round. */
void nt_traffic_log_tend(struct nt_traffic_log *log, struct nt_slots *slots, uint64_t horizon);

/** Writes the last reading, and closes the counters. */
void nt_traffic_log_stop(struct nt_traffic_log *log, struct nt_slots *slots, uint64_t horizon);

#endif
