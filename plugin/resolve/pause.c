#include "resolve/pause.h"

#include "base/compiler.h"

void nt_pause_init(struct nt_pause *pause, uint64_t time, uint64_t delay, uint64_t duration)
{
    *pause = (struct nt_pause){.window_start = time + delay,
                               .window_end = duration ? time + delay + duration : 0,
                               .counted_until = time,
                               .settled_at = time};
    pause->active = pause->outside_window = delay > 0;
}

static void count_until(struct nt_pause *pause, uint64_t time)
{
    if (time <= pause->counted_until)
        return;
    if (pause->active)
        pause->unsettled_time += time - pause->counted_until;
    pause->counted_until = time;
    pause->outside_window = time < pause->window_start || (pause->window_end && time >= pause->window_end);
    pause->active = pause->requested || pause->outside_window;
}

void nt_pause_advance(struct nt_pause *pause, uint64_t time)
{
    count_until(pause, NT_MIN(time, pause->window_start));
    count_until(pause, NT_MIN(time, pause->window_end));
    count_until(pause, time);
}

void nt_pause_set(struct nt_pause *pause, bool requested, uint64_t time)
{
    nt_pause_advance(pause, time);
    pause->requested = requested;
    pause->active = requested || pause->outside_window;
}

void nt_pause_settle(struct nt_pause *pause, uint64_t time, uint64_t *tallies)
{
    nt_pause_advance(pause, time);
    const uint64_t span = pause->counted_until - pause->settled_at;
    const double paused_share = span ? (double)pause->unsettled_time / (double)span : pause->active;
    for (enum nt_tally tally = 0; tally < NT_TALLY_FIRST_OTHER; tally++) {
        /* A sample that was to be stored cannot have come from a pause. */
        if (tally != NT_TALLY_LOST_NO_JOURNAL)
            tallies[tally] -= (uint64_t)((double)(tallies[tally] - pause->lost[tally]) * paused_share);
        pause->lost[tally] = tallies[tally];
    }
    tallies[NT_TALLY_PAUSED_TIME] += pause->unsettled_time;
    pause->unsettled_time = 0;
    pause->settled_at = pause->counted_until;
}
