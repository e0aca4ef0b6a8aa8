#include "merge/playback.h"

/* Over 140 years, which leaves room for differences and corrections. */
#define LATEST_TIME (UINT64_C(1) << 62)

_Static_assert(NT_RECORD_LEAVE == NT_RECORD_ENTER + 1 && NT_RECORD_JOIN == NT_RECORD_FORK + 1 &&
                   NT_RECORD_TEAM_END == NT_RECORD_TEAM_BEGIN + 1,
               "the tag that closes follows the one that opens");

void nt_playback_init(struct nt_playback *playback, int fd, uint64_t size)
{
    *playback = (struct nt_playback){.first_time = UINT64_MAX};
    nt_journal_reader_init(&playback->reader, fd, size);
}

void nt_playback_deinit(struct nt_playback *playback)
{
    NT_VEC_EACH (lane, &playback->lanes)
        NT_VEC_FREE(&lane->open);
    NT_VEC_FREE(&playback->lanes);
    NT_VEC_FREE(&playback->region_is_mpi);
    nt_map_free(&playback->open_forks);
    nt_journal_reader_deinit(&playback->reader);
}

static bool see_time(struct nt_playback *playback, uint64_t time)
{
    if (time >= LATEST_TIME)
        return nt_journal_reader_reject(&playback->reader, "an impossible time");
    playback->first_time = NT_MIN(playback->first_time, time);
    playback->last_time = NT_MAX(playback->last_time, time);
    return true;
}

/** A visit of no region is followed for its nesting, but not given out. */
static bool is_shown(const struct nt_opening *opening)
{
    return opening->tag != NT_RECORD_ENTER || opening->id != 0;
}

static bool push(struct nt_playback *playback, struct nt_playback_lane *lane)
{
    const struct nt_record *record = &playback->record;
    struct nt_opening opening = {.time = record->timed.time, .tag = record->header.tag};
    if (opening.tag == NT_RECORD_ENTER) {
        opening.id = record->enter.region;
    } else if (opening.tag == NT_RECORD_FORK) {
        opening.team = record->team.team;
        opening.id = playback->forks++;
        *nt_map_insert(&playback->open_forks, opening.team) = opening.id;
    } else {
        const uint64_t *fork = nt_map_find(&playback->open_forks, record->team.team);
        opening.orphan = !fork;
        opening.id = fork ? (uint32_t)*fork : playback->forks++;
    }
    NT_VEC_APPEND(&lane->open, opening);
    playback->opening = opening;
    return is_shown(&opening);
}

static bool pop(struct nt_playback *playback, struct nt_playback_lane *lane)
{
    playback->opening = lane->open.items[--lane->open.count];
    if (playback->opening.tag == NT_RECORD_FORK)
        nt_map_remove(&playback->open_forks, playback->opening.team);
    return is_shown(&playback->opening);
}

static bool follow_timed(struct nt_playback *playback)
{
    struct nt_record *record = &playback->record;
    struct nt_playback_lane *lane = &playback->lanes.items[record->lane];
    if (record->timed.time < lane->time) {
        record->timed.time = lane->time;
        playback->delayed++;
    }
    if (!see_time(playback, record->timed.time))
        return false;
    lane->time = record->timed.time;
    if (record->header.tag == NT_RECORD_TRANSFER &&
        nt_transfer_starts_something(record->transfer.transfer.kind) && lane->in_fresh_call)
        record->timed.time = lane->open.items[lane->open.count - 1].time;
    else if (record->header.tag != NT_RECORD_SAMPLE && record->header.tag != NT_RECORD_TOUCH &&
             record->header.tag != NT_RECORD_TRAFFIC)
        lane->in_fresh_call = record->header.tag == NT_RECORD_ENTER && record->enter.region != 0 &&
                              playback->region_is_mpi.items[record->enter.region - 1];
    switch (record->header.tag) {
    case NT_RECORD_ENTER:
    case NT_RECORD_FORK:
    case NT_RECORD_TEAM_BEGIN:
        return push(playback, lane);
    case NT_RECORD_LEAVE:
    case NT_RECORD_JOIN:
    case NT_RECORD_TEAM_END:
        if (lane->open.count == 0 || lane->open.items[lane->open.count - 1].tag + 1 != record->header.tag)
            return nt_journal_reader_reject(&playback->reader, "the end of something that is not open");
        return pop(playback, lane);
    default:
        return true;
    }
}

/** Whether to give out the record that was just read. */
static bool follow(struct nt_playback *playback)
{
    const struct nt_record *record = &playback->record;
    switch (record->header.tag) {
    case NT_RECORD_THREAD:
        if (record->lane == playback->lanes.count)
            NT_VEC_PUSH(&playback->lanes);
        return true;
    case NT_RECORD_REGION:
        *NT_VEC_PUSH(&playback->region_is_mpi) = nt_role_is_mpi(record->region.role);
        return true;
    case NT_RECORD_PROCESS:
    case NT_RECORD_CLOCK:
    case NT_RECORD_END:
        return see_time(playback, record->timed.time);
    default:
        return record->header.tag < NT_RECORD_ENTER || follow_timed(playback);
    }
}

static bool close_next(struct nt_playback *playback)
{
    while (playback->closed_lanes < playback->lanes.count) {
        struct nt_playback_lane *lane = &playback->lanes.items[playback->closed_lanes];
        lane->in_fresh_call = false;
        if (lane->open.count == 0) {
            playback->closed_lanes++;
        } else if (pop(playback, lane)) {
            playback->record = (struct nt_record){
                .timed = {.header.tag = (uint8_t)(playback->opening.tag + 1), .time = playback->last_time},
                .lane = (uint32_t)playback->closed_lanes};
            return true;
        }
    }
    return false;
}

bool nt_playback_next(struct nt_playback *playback)
{
    while (nt_journal_reader_next(&playback->reader, &playback->record))
        if (follow(playback))
            return true;
    return close_next(playback);
}
