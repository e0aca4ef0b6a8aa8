/**
 * A journal's records, made fit for a timeline: each thread's times never fall, its regions nest, and
 * whatever is open where the journal stops is closed by records that are made up for it.
 */
#ifndef NT_MERGE_PLAYBACK_H
#define NT_MERGE_PLAYBACK_H

#include "format/journal_reader.h"

/** An ENTER, FORK or TEAM_BEGIN. */
struct nt_opening {
    uint64_t time;
    uint64_t team;
    uint32_t id; /**< The region; or the number, from 0, of the team's fork. */
    uint8_t tag;
    bool orphan; /**< A TEAM_BEGIN without a FORK, which gets a number of its own. */
};

struct nt_playback_lane {
    uint64_t time;
    NT_VEC(struct nt_opening) open;
    /** Only samples and traffic have followed the Enter of an MPI call. What the call starts is recorded
     * after them, but is given the Enter's time: the one case in which a thread's times fall. */
    bool in_fresh_call;
};

struct nt_playback {
    struct nt_journal_reader reader;
    struct nt_record record;
    struct nt_opening opening; /**< What `record` opens or closes. */
    uint64_t first_time;       /**< Of the records so far. */
    uint64_t last_time;
    uint64_t delayed; /**< Records that were moved to their predecessor's time. */

    NT_VEC(struct nt_playback_lane) lanes;
    NT_VEC(bool) region_is_mpi;
    struct nt_map open_forks;
    uint32_t forks;
    size_t closed_lanes;
};

/** As nt_journal_reader_init(). */
void nt_playback_init(struct nt_playback *playback, int fd, uint64_t size);
void nt_playback_deinit(struct nt_playback *playback);

/** Moves on to the next record. If there is none, the reader's `state` tells why. */
bool nt_playback_next(struct nt_playback *playback);

#endif
