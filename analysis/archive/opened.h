/** An archive that is open for reading, as the parts of the reader share it. Private to this folder. */
#ifndef NT_ARCHIVE_OPENED_H
#define NT_ARCHIVE_OPENED_H

#include "archive/anchor.h"
#include "archive/process_reader.h"
#include "archive/writer.h"

struct nt_archive {
    char *directory;
    char *anchor_path;
    struct nt_anchor anchor;
    struct nt_catalog catalog;
    struct nt_process_reader reader; /**< The caller's; threads that read ahead have their own. */
    struct nt_sample_stream *samples;
    /* Only events need these, so nt_archive_communication() reads them. */
    bool has_communication;
    struct nt_communication communication;
    nt_id_map context_regions; /**< OTF2's region of each calling context. */
};

/** NULL on failure. */
OTF2_Reader *nt_archive_open_reader(const struct nt_archive *archive);

/** Runs @p callbacks, which it releases, over the global definitions. False if those are not as written. */
bool nt_archive_read_definitions(const struct nt_archive *archive, OTF2_GlobalDefReaderCallbacks *callbacks,
                                 void *context);

struct nt_sample_stream *nt_sample_stream_create(struct nt_archive *archive);
void nt_sample_stream_destroy(struct nt_sample_stream *stream); /**< Accepts NULL. */

#endif
