/** Finds a process's distinct OpenMP teams. A zeroed struct has none. */
#ifndef NT_MERGE_TEAMS_H
#define NT_MERGE_TEAMS_H

#include "merge/playback.h"
#include "merge/summary.h"

struct nt_teams {
    nt_id_map by_fork;             /**< The team, from 0, of each fork that has ended and has members. */
    struct nt_interner lane_lists; /**< Team n is id n + 1. */
    struct nt_map forming;         /**< From a fork's number to its members so far. */
    bool incomplete;
};

/** Takes the playback's current FORK, TEAM_BEGIN or JOIN. */
void nt_teams_follow(struct nt_teams *teams, const struct nt_playback *playback);

/** Lists the teams in @p summary. @p lane_threads gives each lane's thread index. */
void nt_teams_finish(const struct nt_teams *teams, const nt_id_map *lane_threads, struct nt_summary *summary);

/** Every fork must have been joined, as it is at the end of a playback. */
void nt_teams_free(struct nt_teams *teams);

#endif
