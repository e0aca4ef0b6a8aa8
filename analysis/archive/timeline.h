/**
 * Writes the event files of one process, with ids of its own, for writer.h to take into an archive.
 *
 * OTF2 crashes if it is used again after a failed write. So from the first failure on, these functions do
 * nothing, and what OTF2 holds is never released.
 */
#ifndef NT_ARCHIVE_TIMELINE_H
#define NT_ARCHIVE_TIMELINE_H

#include "archive/process_tables.h"
#include "format/records.h"

struct nt_timeline_writer;
struct nt_timeline;

/** Writes below @p directory, which exists and is empty. */
struct nt_timeline_writer *nt_timeline_writer_create(const char *directory);

/** Releases @p writer, whose timelines are closed. True if every file was written whole. */
bool nt_timeline_writer_finish(struct nt_timeline_writer *writer, struct nt_error *error);

/** An open timeline takes up to 4.25 MiB and a descriptor. */
struct nt_timeline *nt_timeline_open(struct nt_timeline_writer *writer, uint32_t thread_index);

/** Releases @p timeline, reads its file back and appends the file's chunks. Gives the number of events. */
uint64_t nt_timeline_close(struct nt_timeline *timeline, nt_chunks *chunks);

/** Whether the files below @p directory still have the sizes that @p chunks add up to. */
bool nt_timeline_files_are_whole(const char *directory, const nt_chunks *chunks);

/* Times must not fall. Teams, communicators and windows share one range of ids. */

void nt_timeline_enter(struct nt_timeline *timeline, uint64_t time, uint32_t region);
void nt_timeline_leave(struct nt_timeline *timeline, uint64_t time, uint32_t region);
void nt_timeline_fork(struct nt_timeline *timeline, uint64_t time, uint32_t requested);
void nt_timeline_join(struct nt_timeline *timeline, uint64_t time);
void nt_timeline_team_begin(struct nt_timeline *timeline, uint64_t time, uint32_t team);
void nt_timeline_team_end(struct nt_timeline *timeline, uint64_t time, uint32_t team);
void nt_timeline_transfer(struct nt_timeline *timeline, uint64_t time, const struct nt_transfer *transfer);

/* In an archive with calling contexts, these stand for enter and leave, and one follows each sample. */
void nt_timeline_context_enter(struct nt_timeline *timeline, uint64_t time, uint32_t node, uint32_t distance);
void nt_timeline_context_leave(struct nt_timeline *timeline, uint64_t time, uint32_t node);
void nt_timeline_context_sample(struct nt_timeline *timeline, uint64_t time, uint32_t node, uint32_t distance,
                                uint32_t generator);

/** A sample or a touch, as its tag says. */
void nt_timeline_sample(struct nt_timeline *timeline, const struct nt_sample_record *sample);

/** A point of the curve for viewers: the remote part, from 0 to 1, of what was sampled since the last. */
void nt_timeline_remote_share(struct nt_timeline *timeline, uint64_t time, double share);

/** A point of the curves of the process's @p controller: bytes per second, read and perhaps written. */
void nt_timeline_bandwidth(struct nt_timeline *timeline, uint64_t time, uint32_t controller,
                           const double *rates, uint8_t count);

#endif
