/** The state of one pass over a recording. Private to this folder. */
#ifndef NT_IMPORT_IMPORTER_H
#define NT_IMPORT_IMPORTER_H

#include "import/import.h"
#include "import/losses.h"
#include "import/tasks.h"
#include "import/traces.h"

struct nt_importer {
    struct nt_recording recording;
    struct nt_events events;
    struct nt_queue queue;
    struct nt_losses losses;
    struct nt_traces traces;
    struct nt_images images;
    struct nt_part_setting setting;
    struct nt_tasks tasks;
    uint64_t damaged_trace_records;
};

/** Appends what a reader of the results should know about the recording. */
void nt_importer_list_notes(const struct nt_importer *importer, nt_names *notes);

#endif
