/** Reads the files of one process at a time. Each thread needs its own. Private to this folder. */
#ifndef NT_ARCHIVE_PROCESS_READER_H
#define NT_ARCHIVE_PROCESS_READER_H

#include "archive/process_tables.h"
#include "archive/reader.h"

#include <otf2/otf2.h>

/** Zero it, and set `archive`. */
struct nt_process_reader {
    const struct nt_archive *archive;
    const struct nt_process *process; /**< Whose tables are loaded, or NULL. */
    struct nt_process_tables tables;
    nt_id_map mappings[OTF2_MAPPING_MAX]; /**< Empty where the events have the job's ids. */
    OTF2_Reader *files;
    /* Where the last read stopped. */
    OTF2_EvtReader *events;
    uint32_t thread;
    uint64_t passed;
};

/** Some of the events of a row of `threads`. */
struct nt_stretch {
    uint32_t thread;
    uint64_t passed; /**< The events before it. */
    uint64_t count;
};

/** Turns to the process of @p thread. */
bool nt_process_reader_load(struct nt_process_reader *reader, uint32_t thread, struct nt_error *error);
void nt_process_reader_unload(struct nt_process_reader *reader);

/* Below, the thread is one of the loaded process. */

/** The number of events before the first chunk of its file that is not as it was written. */
uint64_t nt_process_reader_count_sound(const struct nt_process_reader *reader, uint32_t thread);

/**
 * Gives @p callbacks sound events, with the process's own ids and times. Unless the whole file is sound, the
 * stretch must be its first or follow the last one read, since a seek looks at any of the file's chunks.
 */
bool nt_process_reader_read(struct nt_process_reader *reader, const struct nt_stretch *stretch,
                            const OTF2_EvtReaderCallbacks *callbacks, void *context);

/** Names the thread's file as damaged. Always false. */
bool nt_process_reader_blame(const struct nt_process_reader *reader, uint32_t thread, struct nt_error *error);

#endif
