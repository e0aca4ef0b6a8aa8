/*
 * The sampler of numatrace_sampling.h. Its own thread, the reader, drains the streams in rounds and calls the
 * callback. One lock guards all the state, and is not held during the callback.
 */
#include "base/clock.h"
#include "samplers/choice.h"
#include "sampling/harvest.h"
#include "sampling/options.h"
#include "sampling/status.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_ROUND (50 * NT_MILLISECOND)
enum {
    SAMPLES_PER_ROUND = 50 /* Of one thread: about a tenth of its ring. */
};

struct sampled {
    struct nt_sampled_thread identity;
    struct nt_stream *streams[NT_STREAMS_PER_THREAD];
};

struct numatrace_sampler {
    numatrace_batch_callback *callback;
    void *context;
    pid_t process;
    pthread_t reader;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* For the next three. */
    uint64_t flushes_asked;
    uint64_t flushes_done;
    bool stopping;
    struct nt_settings settings;
    struct nt_sampler_choice choice;
    struct nt_harvest harvest;
    NT_VEC(struct sampled) threads;
};

/** A @p tid of 0 is the caller. The thread pointer of another thread is not known. */
static struct nt_sampled_thread identify(pid_t tid)
{
    const pid_t caller = (pid_t)syscall(SYS_gettid);
    if (tid == 0 || tid == caller)
        return (struct nt_sampled_thread){.tid = caller, .fs_base = (uintptr_t)pthread_self()};
    return (struct nt_sampled_thread){.tid = tid};
}

static bool is_alive(const struct numatrace_sampler *sampler, pid_t tid)
{
    return syscall(SYS_tgkill, sampler->process, tid, 0) == 0;
}

static bool is_automatic(const struct numatrace_sampler *sampler)
{
    return strcmp(sampler->settings.sampler, "auto") == 0;
}

static struct sampled *find_thread(const struct numatrace_sampler *sampler, pid_t tid)
{
    NT_VEC_EACH (thread, &sampler->threads)
        if (thread->identity.tid == tid)
            return thread;
    return NULL;
}

static bool open_streams(struct numatrace_sampler *sampler, struct sampled *thread, struct nt_error *cause)
{
    nt_error_set(cause, "no sampler works (%s)", sampler->choice.reason.message);
    nt_samplers_open(&sampler->choice, &sampler->settings, &thread->identity, thread->streams, cause);
    return thread->streams[0] != NULL;
}

static void drain(struct numatrace_sampler *sampler, const struct sampled *thread, uint64_t horizon)
{
    if (thread->streams[0])
        nt_harvest_drain(&sampler->harvest, thread->streams[0], &thread->identity, horizon);
}

/** Keeps its last samples. The last thread of the list takes its place. */
static void drop_thread(struct numatrace_sampler *sampler, struct sampled *thread)
{
    drain(sampler, thread, nt_harvest_begin_round(&sampler->harvest));
    nt_samplers_close(thread->streams, sampler->harvest.tallies);
    *thread = sampler->threads.items[--sampler->threads.count];
}

static void replace_silent_sampler(struct numatrace_sampler *sampler)
{
    sampler->choice.proven = sampler->harvest.sampled;
    if (!is_automatic(sampler) || !nt_samplers_are_silent(&sampler->choice, &sampler->settings))
        return;
    NT_VEC_EACH (thread, &sampler->threads)
        nt_samplers_close(thread->streams, sampler->harvest.tallies);
    nt_samplers_give_up(&sampler->choice);
    struct nt_error ignored;
    NT_VEC_EACH (thread, &sampler->threads)
        if (is_alive(sampler, thread->identity.tid))
            open_streams(sampler, thread, &ignored);
}

static struct numatrace_batch run_round(struct numatrace_sampler *sampler)
{
    for (size_t i = sampler->threads.count; i-- > 0;) {
        struct sampled *thread = &sampler->threads.items[i];
        if (sampler->stopping || !is_alive(sampler, thread->identity.tid))
            drop_thread(sampler, thread);
        else
            nt_samplers_note_time(&sampler->choice, thread->identity.tid, thread->streams[0]);
    }
    const uint64_t horizon = nt_harvest_begin_round(&sampler->harvest);
    NT_VEC_EACH (thread, &sampler->threads)
        drain(sampler, thread, horizon);
    replace_silent_sampler(sampler);
    const struct nt_sampler *chosen = sampler->choice.sampler;
    return nt_harvest_take(&sampler->harvest, chosen ? chosen->unit : NT_UNIT_NANOSECONDS);
}

static void *read_samples(void *context)
{
    struct numatrace_sampler *sampler = context;
    pthread_setname_np(pthread_self(), "numatrace");
    const uint64_t interval = NT_MIN(SAMPLES_PER_ROUND * NT_SECOND / sampler->settings.rate, LONGEST_ROUND);
    pthread_mutex_lock(&sampler->lock);
    for (bool last = false; !last;) {
        const struct timespec next_round = nt_timespec(nt_now() + interval);
        const uint64_t asked = sampler->flushes_asked;
        last = sampler->stopping;
        const struct numatrace_batch batch = run_round(sampler);
        pthread_mutex_unlock(&sampler->lock);
        if (batch.count > 0 || batch.lost > 0)
            sampler->callback(&batch, sampler->context);
        pthread_mutex_lock(&sampler->lock);
        sampler->flushes_done = asked;
        pthread_cond_broadcast(&sampler->changed);
        while (!sampler->stopping && sampler->flushes_asked == asked &&
               pthread_cond_timedwait(&sampler->changed, &sampler->lock, &next_round) == 0)
            continue;
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

/** It takes none of the program's signals. Gives an error number. */
static int start_reader(struct numatrace_sampler *sampler)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(&sampler->reader, NULL, read_samples, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static void destroy(struct numatrace_sampler *sampler)
{
    NT_VEC_FREE(&sampler->threads);
    nt_samplers_deinit(&sampler->choice);
    nt_harvest_deinit(&sampler->harvest);
    pthread_cond_destroy(&sampler->changed);
    pthread_mutex_destroy(&sampler->lock);
    nt_free(sampler);
}

/** NULL when memory runs out. */
static struct numatrace_sampler *create(const struct numatrace_sampler_options *options,
                                        const struct nt_settings *settings)
{
    struct numatrace_sampler *sampler = nt_alloc(1, sizeof *sampler);
    if (!sampler)
        return NULL;
    sampler->callback = options->callback;
    sampler->context = options->context;
    sampler->process = getpid();
    sampler->settings = *settings;
    sampler->choice.without_faults = true;
    pthread_mutex_init(&sampler->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&sampler->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    if (nt_harvest_init(&sampler->harvest))
        return sampler;
    destroy(sampler);
    return NULL;
}

/** Tries the samplers on the caller. The signal sampler needs a second thread, so the reader starts first. */
static bool choose(struct numatrace_sampler *sampler, struct nt_error *cause)
{
    struct sampled trial = {.identity = identify(0)};
    pthread_mutex_lock(&sampler->lock);
    bool chosen = open_streams(sampler, &trial, cause);
    nt_samplers_close(trial.streams, (uint64_t[NT_TALLY_COUNT]){0});
    if (chosen && !is_automatic(sampler) &&
        strcmp(sampler->choice.sampler->name, sampler->settings.sampler) != 0)
        chosen = nt_fail(cause, "%s", sampler->choice.reason.message);
    pthread_mutex_unlock(&sampler->lock);
    return chosen;
}

NT_EXPORT enum numatrace_status numatrace_sampler_start(const struct numatrace_sampler_options *options,
                                                        struct numatrace_sampler **sampler,
                                                        struct numatrace_error *error)
{
    if (!sampler)
        return nt_refuse(error, NUMATRACE_INVALID, "the place for the sampler is NULL");
    *sampler = NULL;
    struct nt_settings settings;
    struct nt_error cause;
    if (!nt_options_read(options, &settings, &cause))
        return nt_refuse(error, NUMATRACE_INVALID, "%s", cause.message);
    struct numatrace_sampler *fresh = create(options, &settings);
    if (!fresh)
        return nt_refuse_for_memory(error);
    const int failure = start_reader(fresh);
    if (failure) {
        destroy(fresh);
        return nt_refuse(error, NUMATRACE_UNAVAILABLE,
                         "cannot start a thread: %s; see `ulimit -u` and `ulimit -v`", strerror(failure));
    }
    if (!choose(fresh, &cause)) {
        numatrace_sampler_stop(fresh, NULL);
        return nt_refuse(error, NUMATRACE_UNAVAILABLE, "%s", cause.message);
    }
    *sampler = fresh;
    return NUMATRACE_OK;
}

/** With @p waits, the call is one that waits for the reader. */
static enum numatrace_status check_caller(const struct numatrace_sampler *sampler, bool waits,
                                          struct numatrace_error *error)
{
    if (!sampler)
        return nt_refuse(error, NUMATRACE_INVALID, "the sampler is NULL");
    if (getpid() != sampler->process)
        return nt_refuse(error, NUMATRACE_INVALID, "the sampler is the parent process's; start another");
    if (waits && pthread_equal(pthread_self(), sampler->reader))
        return nt_refuse(error, NUMATRACE_INVALID, "the callback cannot flush or stop its own sampler");
    return NUMATRACE_OK;
}

NT_EXPORT const char *numatrace_sampler_name(struct numatrace_sampler *sampler)
{
    if (check_caller(sampler, false, NULL) != NUMATRACE_OK)
        return "none";
    pthread_mutex_lock(&sampler->lock);
    const struct nt_sampler *chosen = sampler->choice.sampler;
    pthread_mutex_unlock(&sampler->lock);
    return chosen ? chosen->name : "none";
}

/** Needs the lock. */
static enum numatrace_status add_thread(struct numatrace_sampler *sampler, struct nt_sampled_thread identity,
                                        struct numatrace_error *error)
{
    if (sampler->stopping)
        return nt_refuse(error, NUMATRACE_INVALID, "the sampler is stopping");
    if (!is_alive(sampler, identity.tid))
        return nt_refuse(error, NUMATRACE_INVALID, "this process has no thread %d", (int)identity.tid);
    if (find_thread(sampler, identity.tid))
        return NUMATRACE_OK;
    if (!NT_VEC_RESERVE(&sampler->threads, sampler->threads.count + 1))
        return nt_refuse_for_memory(error);
    struct sampled thread = {.identity = identity};
    struct nt_error cause;
    if (!open_streams(sampler, &thread, &cause))
        return nt_refuse(error, NUMATRACE_UNAVAILABLE, "%s", cause.message);
    sampler->threads.items[sampler->threads.count++] = thread;
    return NUMATRACE_OK;
}

NT_EXPORT enum numatrace_status numatrace_sampler_add_thread(struct numatrace_sampler *sampler, pid_t thread,
                                                             struct numatrace_error *error)
{
    enum numatrace_status status = check_caller(sampler, false, error);
    if (status != NUMATRACE_OK)
        return status;
    pthread_mutex_lock(&sampler->lock);
    status = add_thread(sampler, identify(thread), error);
    pthread_mutex_unlock(&sampler->lock);
    return status;
}

NT_EXPORT enum numatrace_status numatrace_sampler_remove_thread(struct numatrace_sampler *sampler,
                                                                pid_t thread, struct numatrace_error *error)
{
    const enum numatrace_status status = check_caller(sampler, false, error);
    if (status != NUMATRACE_OK)
        return status;
    pthread_mutex_lock(&sampler->lock);
    struct sampled *found = find_thread(sampler, identify(thread).tid);
    if (found)
        drop_thread(sampler, found);
    pthread_mutex_unlock(&sampler->lock);
    return NUMATRACE_OK;
}

NT_EXPORT enum numatrace_status numatrace_sampler_flush(struct numatrace_sampler *sampler,
                                                        struct numatrace_error *error)
{
    const enum numatrace_status status = check_caller(sampler, true, error);
    if (status != NUMATRACE_OK)
        return status;
    pthread_mutex_lock(&sampler->lock);
    const uint64_t ticket = ++sampler->flushes_asked;
    pthread_cond_broadcast(&sampler->changed);
    while (sampler->flushes_done < ticket)
        pthread_cond_wait(&sampler->changed, &sampler->lock);
    pthread_mutex_unlock(&sampler->lock);
    return NUMATRACE_OK;
}

NT_EXPORT enum numatrace_status numatrace_sampler_stop(struct numatrace_sampler *sampler,
                                                       struct numatrace_error *error)
{
    const enum numatrace_status status = sampler ? check_caller(sampler, true, error) : NUMATRACE_OK;
    if (!sampler || status != NUMATRACE_OK)
        return status;
    pthread_mutex_lock(&sampler->lock);
    sampler->stopping = true;
    pthread_cond_broadcast(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
    pthread_join(sampler->reader, NULL);
    destroy(sampler);
    return NUMATRACE_OK;
}
