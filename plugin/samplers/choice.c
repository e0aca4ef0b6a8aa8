#include "samplers/choice.h"

#include "base/memory.h"
#include "samplers/thread_clock.h"

#include <string.h>

#define LEAST_SILENCE (100 * NT_MILLISECOND)
enum {
    LEAST_MISSING_SAMPLES = 20
};

static const struct nt_sampler *const by_preference[] = {&nt_pebs_sampler, &nt_ibs_sampler, &nt_timer_sampler,
                                                         &nt_signal_sampler};

/** Past the end for "none". */
static size_t position_of(const char *name)
{
    size_t position = 0;
    while (position < NT_COUNT_OF(by_preference) && strcmp(by_preference[position]->name, name) != 0)
        position++;
    return position;
}

static void add_failure(struct nt_error *failures, const struct nt_sampler *sampler, const char *cause)
{
    nt_error_set(failures, "%s%s%s: %s", failures->message, *failures->message ? "; " : "", sampler->name,
                 strstr(failures->message, cause) ? "likewise" : cause);
}

static void drop_plan(struct nt_sampler_choice *choice)
{
    nt_free(choice->plan);
    choice->plan = NULL;
}

static struct nt_stream *try_sampler(struct nt_sampler_choice *choice, const struct nt_sampler *sampler,
                                     const struct nt_settings *settings,
                                     const struct nt_sampled_thread *thread)
{
    struct nt_error error;
    if (sampler->is_offered && !sampler->is_offered(&error)) {
        /* No machine has both kinds of hardware, so the lack of one is news only to a user who named it. */
        if (strcmp(settings->sampler, sampler->name) == 0)
            add_failure(&choice->reason, sampler, error.message);
        return NULL;
    }
    struct nt_stream *stream = NULL;
    if (!sampler->plan || (choice->plan = sampler->plan(settings, &error)))
        stream = sampler->open(choice->plan, settings, thread, &error);
    if (!stream) {
        drop_plan(choice);
        add_failure(&choice->reason, sampler, error.message);
    }
    return stream;
}

static bool choose(struct nt_sampler_choice *choice, const struct nt_settings *settings,
                   const struct nt_sampled_thread *thread, struct nt_stream **stream,
                   struct nt_error *warning)
{
    choice->made = true;
    if (strcmp(settings->sampler, "none") == 0)
        return true;
    const bool automatic = strcmp(settings->sampler, "auto") == 0;
    size_t position = choice->sampler ? position_of(choice->sampler->name) + 1
                      : automatic     ? 0
                                      : position_of(settings->sampler);
    if (choice->without_descriptors && position < position_of(nt_signal_sampler.name)) {
        nt_error_set(&choice->reason,
                     "perf events would be within the program's reach, since a seccomp filter "
                     "refuses both close_range and unshare; allow one of them");
        position = position_of(nt_signal_sampler.name);
    }
    for (; !*stream && position < NT_COUNT_OF(by_preference); position++)
        *stream = try_sampler(choice, by_preference[position], settings, thread);
    choice->sampler = *stream ? (*stream)->sampler : NULL;
    if (!*stream)
        return nt_fail(warning, "no sampler works, so the trace has no samples (%s)", choice->reason.message);
    if (automatic && !choice->sampler->is_offered && !*choice->reason.message)
        nt_error_set(&choice->reason, "no PEBS or IBS here");
    return automatic || !*choice->reason.message ||
           nt_fail(warning, "using the %s sampler instead (%s)", choice->sampler->name,
                   choice->reason.message);
}

static bool follow(const struct nt_sampler_choice *choice, const struct nt_settings *settings,
                   const struct nt_sampled_thread *thread, struct nt_stream **stream,
                   struct nt_error *warning)
{
    if (!choice->sampler)
        return true;
    struct nt_error failures = {0};
    for (size_t i = position_of(choice->sampler->name); !*stream && i < NT_COUNT_OF(by_preference); i++) {
        const struct nt_sampler *sampler = by_preference[i];
        if (sampler != choice->sampler && (sampler->plan || sampler->unit != choice->sampler->unit))
            continue;
        struct nt_error error;
        *stream = sampler->open(choice->plan, settings, thread, &error);
        if (!*stream)
            add_failure(&failures, sampler, error.message);
    }
    if (!*stream)
        return nt_fail(warning, "some threads are not sampled (%s)", failures.message);
    return (*stream)->sampler == choice->sampler || nt_fail(warning, "some threads use the %s sampler (%s)",
                                                            (*stream)->sampler->name, failures.message);
}

static uint64_t user_time_of(pid_t tid)
{
    return nt_clock_read(nt_thread_clock(tid, NT_CLOCK_USER_TICKS));
}

static void close_stream(struct nt_stream **stream, uint64_t *tallies)
{
    if (*stream)
        (*stream)->sampler->close(*stream, tallies);
    *stream = NULL;
}

bool nt_samplers_open(struct nt_sampler_choice *choice, const struct nt_settings *settings,
                      const struct nt_sampled_thread *thread,
                      struct nt_stream *streams[NT_STREAMS_PER_THREAD], struct nt_error *warning)
{
    const bool as_wanted = choice->made ? follow(choice, settings, thread, &streams[0], warning)
                                        : choose(choice, settings, thread, &streams[0], warning);
    if (streams[0] && !choice->proven)
        streams[0]->user_time = user_time_of(thread->tid);
    const bool needs_faults =
        !choice->without_faults && streams[0] && streams[0]->sampler != &nt_signal_sampler;
    if (!needs_faults) /* They may be left from a silent sampler. */
        close_stream(&streams[1], (uint64_t[NT_TALLY_COUNT]){0});
    if (!needs_faults || streams[1])
        return as_wanted;
    struct nt_error error;
    streams[1] = nt_fault_sampler.open(NULL, settings, thread, &error);
    return as_wanted &&
           (streams[1] || nt_fail(warning, "first touches of some threads go unseen: %s", error.message));
}

void nt_samplers_close(struct nt_stream *streams[NT_STREAMS_PER_THREAD], uint64_t *tallies)
{
    for (size_t i = 0; i < NT_STREAMS_PER_THREAD; i++)
        close_stream(&streams[i], tallies);
}

void nt_samplers_close_silent(struct nt_stream *streams[NT_STREAMS_PER_THREAD], uint64_t *tallies)
{
    close_stream(&streams[0], tallies);
}

void nt_samplers_deinit(struct nt_sampler_choice *choice)
{
    drop_plan(choice);
}

void nt_samplers_describe(const struct nt_sampler_choice *choice, struct nt_error *text)
{
    const char *scope = choice->plan ? choice->plan->scope : "";
    nt_error_set(text, "%s%s%s", choice->reason.message, *choice->reason.message && *scope ? "; " : "",
                 scope);
}

void nt_samplers_note_time(struct nt_sampler_choice *choice, pid_t tid, struct nt_stream *main_stream)
{
    const uint64_t now = main_stream && !choice->proven ? user_time_of(tid) : 0;
    if (now > 0 && now > main_stream->user_time) {
        choice->unproven_time += now - main_stream->user_time;
        main_stream->user_time = now;
    }
}

bool nt_samplers_are_silent(const struct nt_sampler_choice *choice, const struct nt_settings *settings)
{
    /* The last sampler is better than none, however late it starts. */
    return choice->made && choice->sampler && choice->sampler != &nt_signal_sampler && !choice->proven &&
           choice->unproven_time >= NT_MAX(LEAST_SILENCE, LEAST_MISSING_SAMPLES * NT_SECOND / settings->rate);
}

void nt_samplers_give_up(struct nt_sampler_choice *choice)
{
    struct nt_error cause;
    nt_error_set(&cause, "it opened, but gave no sample in the first %lu ms of CPU time",
                 choice->unproven_time / NT_MILLISECOND);
    add_failure(&choice->reason, choice->sampler, cause.message);
    drop_plan(choice);
    choice->made = false;
    choice->unproven_time = 0;
}
