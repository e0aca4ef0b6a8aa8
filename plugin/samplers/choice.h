/**
 * Which samplers watch each thread: the best that works, and the next best where that one gives out. A
 * sampler that opens is *proven* by its first sample, and *silent* if none comes in time. All the samples
 * that one choice yields have the same unit.
 */
#ifndef NT_SAMPLERS_CHOICE_H
#define NT_SAMPLERS_CHOICE_H

#include "samplers/sampler.h"

enum {
    NT_STREAMS_PER_THREAD = 2
};

/** A zeroed choice has not been made. The process's first thread makes it. */
struct nt_sampler_choice {
    bool made;
    bool without_descriptors;         /**< Set beforehand, where the program could close ours. */
    bool without_faults;              /**< Set beforehand, where first touches are not wanted. */
    bool proven;                      /**< To be set once a stream has delivered a stall or an access. */
    const struct nt_sampler *sampler; /**< NULL for none. */
    struct nt_sampler_plan *plan;
    struct nt_error reason; /**< Why no better one; empty if there is none. */
    uint64_t unproven_time; /**< CPU time in user mode that has brought no sample. */
};

/** Call it when all streams are closed. */
void nt_samplers_deinit(struct nt_sampler_choice *choice);

/**
 * Starts sampling @p thread, and fills the zeroed @p streams with the main stream and the faults', either of
 * which may be NULL. False, with a @p warning, if the user gets less than they asked for or than other
 * threads got.
 */
bool nt_samplers_open(struct nt_sampler_choice *choice, const struct nt_settings *settings,
                      const struct nt_sampled_thread *thread,
                      struct nt_stream *streams[NT_STREAMS_PER_THREAD], struct nt_error *warning);

/** Closes and clears @p streams. */
void nt_samplers_close(struct nt_stream *streams[NT_STREAMS_PER_THREAD], uint64_t *tallies);

/** What the sampler takes, and why no better one runs, for the user. */
void nt_samplers_describe(const struct nt_sampler_choice *choice, struct nt_error *text);

/** Until the choice is proven: notes the CPU time that a thread has used. Call it before fixing a horizon. */
void nt_samplers_note_time(struct nt_sampler_choice *choice, pid_t tid, struct nt_stream *main_stream);

/** After the drains up to that horizon: whether the sampler should have delivered by now, and has not. */
bool nt_samplers_are_silent(const struct nt_sampler_choice *choice, const struct nt_settings *settings);

/** Closes only the main stream of a silent choice, so that first touches are still seen meanwhile. */
void nt_samplers_close_silent(struct nt_stream *streams[NT_STREAMS_PER_THREAD], uint64_t *tallies);

/** Undoes a silent choice, once its main streams are closed. The next opening tries the samplers after it. */
void nt_samplers_give_up(struct nt_sampler_choice *choice);

#endif
