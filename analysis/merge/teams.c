#include "merge/teams.h"

#include <stdlib.h>

struct forming_team {
    NT_VEC(uint64_t) members; /**< Each is its thread number << 32 | its lane. */
    uint32_t size;
};

static int compare_members(const void *left, const void *right)
{
    return NT_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void begin_team(struct nt_teams *teams, uint32_t fork)
{
    *nt_map_insert(&teams->forming, fork) = (uintptr_t)nt_alloc(1, sizeof(struct forming_team));
    NT_VEC_PUSH(&teams->by_fork);
}

static struct forming_team *find_team(const struct nt_teams *teams, uint32_t fork)
{
    return (struct forming_team *)(uintptr_t)*nt_map_find(&teams->forming, fork);
}

static void end_team(struct nt_teams *teams, uint32_t fork)
{
    struct forming_team *team = find_team(teams, fork);
    const size_t count = team->members.count;
    teams->incomplete |= count == 0 || count != team->size;
    if (count > 0) {
        qsort(team->members.items, count, sizeof *team->members.items, compare_members);
        uint32_t *lanes = nt_alloc(count, sizeof *lanes);
        for (size_t i = 0; i < count; i++)
            lanes[i] = (uint32_t)team->members.items[i];
        teams->by_fork.items[fork] =
            nt_interner_add(&teams->lane_lists, lanes, count * sizeof *lanes, NULL) - 1;
        nt_free(lanes);
    }
    NT_VEC_FREE(&team->members);
    nt_free(team);
    nt_map_remove(&teams->forming, fork);
}

void nt_teams_follow(struct nt_teams *teams, const struct nt_playback *playback)
{
    const struct nt_record *record = &playback->record;
    const struct nt_opening *opening = &playback->opening;
    if (record->header.tag == NT_RECORD_FORK || opening->orphan)
        begin_team(teams, opening->id);
    if (record->header.tag == NT_RECORD_TEAM_BEGIN) {
        struct forming_team *team = find_team(teams, opening->id);
        NT_VEC_APPEND(&team->members, (uint64_t)record->team.index << 32 | record->lane);
        team->size = record->team.size;
    }
    if (record->header.tag == NT_RECORD_JOIN || opening->orphan)
        end_team(teams, opening->id);
    teams->incomplete |= opening->orphan;
}

void nt_teams_finish(const struct nt_teams *teams, const nt_id_map *lane_threads, struct nt_summary *summary)
{
    for (uint32_t team = 0; team < teams->lane_lists.keys.count; team++) {
        const uint32_t *lanes = nt_interner_get(&teams->lane_lists, team + 1);
        for (size_t i = 0; i < teams->lane_lists.keys.items[team].size / sizeof *lanes; i++)
            NT_VEC_APPEND(&summary->team_members,
                          (struct nt_team_member){team, lane_threads->items[lanes[i]]});
    }
    summary->facts.teams_incomplete = teams->incomplete;
}

void nt_teams_free(struct nt_teams *teams)
{
    NT_VEC_FREE(&teams->by_fork);
    nt_interner_free(&teams->lane_lists);
    nt_map_free(&teams->forming);
}
