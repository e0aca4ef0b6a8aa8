/** Turns the kernel's records into happenings. */
#ifndef NT_IMPORT_KERNEL_RECORDS_H
#define NT_IMPORT_KERNEL_RECORDS_H

#include "import/losses.h"
#include "import/queue.h"

struct nt_kernel_records {
    struct nt_recording *recording;
    struct nt_events *events; /**< Settled. */
    struct nt_queue *queue;
    struct nt_losses *losses;
};

/** A record that is too short is left with its body overrun, for the caller to report. */
bool nt_kernel_records_take(const struct nt_kernel_records *records, struct nt_perf_record *record,
                            struct nt_error *error);

#endif
