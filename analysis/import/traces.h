/** The hardware traces of a recording. Arm SPE's become samples; those of other kinds are skipped. */
#ifndef NT_IMPORT_TRACES_H
#define NT_IMPORT_TRACES_H

#include "decode/spe.h"
#include "import/events.h"
#include "import/queue.h"

/** From ticks of the generic timer to perf's clock. */
struct nt_time_conversion {
    uint64_t shift, multiplier, zero;
    uint64_t cycles, mask; /**< For a counter of fewer than 64 bits; else the mask is 0. */
};

/** Start with zeros and the first three fields. */
struct nt_traces {
    const struct nt_recording *recording;
    struct nt_events *events;
    struct nt_queue *queue;
    bool is_spe;
    struct nt_map midrs; /**< By CPU, where the recording tells them apart. */
    struct nt_time_conversion clock;
    NT_VEC(struct nt_spe_decoder) decoders; /**< By the index of perf's buffer. */
    /* Of the last AUXTRACE record. */
    uint32_t index, tid, cpu;
    uint64_t skipped_bytes;
};

/** For AUXTRACE_INFO, AUXTRACE and TIME_CONV. */
bool nt_traces_take_record(struct nt_traces *traces, struct nt_perf_record *record, struct nt_error *error);

/** The next piece of the last AUXTRACE record's trace. */
bool nt_traces_take_bytes(struct nt_traces *traces, struct nt_cursor bytes, struct nt_error *error);

/** Ends all streams. Gives how many records they dropped as damaged. */
uint64_t nt_traces_finish(struct nt_traces *traces);

void nt_traces_free(struct nt_traces *traces);

#endif
