/** Finds the archive that a user means. */
#ifndef NT_CLI_REPORT_ARCHIVE_H
#define NT_CLI_REPORT_ARCHIVE_H

#include "query/dataset.h"

/**
 * Opens a run's directory or its anchor file, and first merges any journals that need it. NULL on failure.
 */
struct nt_archive *nt_open_results(const char *path, struct nt_error *error);

/** A run's samples, from its archive or else from its digests. It must not move. */
struct nt_opened_run {
    struct nt_dataset dataset;
    struct nt_archive *archive;
    struct nt_preview *preview;
};

/** As nt_open_results(); but a run that would take long to merge is read from its digests, which is told. */
bool nt_open_run(const char *path, struct nt_opened_run *run, struct nt_error *error);
void nt_close_run(struct nt_opened_run *run); /**< Also after a failure. */

#endif
