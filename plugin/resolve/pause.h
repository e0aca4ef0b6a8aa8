/** Keeps account of the times without sampling: those that the program asks for, and those outside the window
 * of the settings. A zeroed state is running. */
#ifndef NT_RESOLVE_PAUSE_H
#define NT_RESOLVE_PAUSE_H

#include "base/vocabulary.h"

#include <stdbool.h>

struct nt_pause {
    bool active; /**< For either reason. */
    bool requested;
    bool outside_window;
    uint64_t window_start;
    uint64_t window_end; /**< 0 if there is none. */
    uint64_t counted_until;
    uint64_t settled_at;
    uint64_t unsettled_time;             /**< Paused since `settled_at`. */
    uint64_t lost[NT_TALLY_FIRST_OTHER]; /**< The tallies at that time. */
};

/** Starts at @p time, with a window that opens after @p delay and lasts @p duration (0: for ever). */
void nt_pause_init(struct nt_pause *pause, uint64_t time, uint64_t delay, uint64_t duration);

/** Moves on to @p time, past the window's ends. */
void nt_pause_advance(struct nt_pause *pause, uint64_t time);

void nt_pause_set(struct nt_pause *pause, bool requested, uint64_t time);

/**
 * Adds the paused time up to @p time to @p tallies, and takes out the samples that were lost while nobody
 * wanted them. A loss has no time of its own, so those since the last call are divided as the time is.
 */
void nt_pause_settle(struct nt_pause *pause, uint64_t time, uint64_t *tallies);

#endif
