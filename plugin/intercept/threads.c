/* Every new thread starts in a trampoline, which has it sampled before it touches any data. */
#include "base/compiler.h"
#include "base/memory.h"
#include "intercept/next.h"
#include "runtime/exit.h"
#include "runtime/session.h"

#include <pthread.h>
#include <threads.h>

struct start {
    union {
        void *(*posix)(void *);
        thrd_start_t standard;
    } body;
    void *argument;
    bool watched;
};

struct calls {
    __typeof__(&pthread_create) pthread_create;
    __typeof__(&pthread_detach) pthread_detach;
    __typeof__(&thrd_create) thrd_create;
    __typeof__(&thrd_detach) thrd_detach;
};

/** All are found with the first thread: one that a library's constructor waits for cannot use dlsym(). */
static struct calls next(void)
{
    return (struct calls){NT_NEXT(pthread_create), NT_NEXT(pthread_detach), NT_NEXT(thrd_create),
                          NT_NEXT(thrd_detach)};
}

/** NULL if the thread is to start as the program asked. */
static struct start *prepare(struct start wanted)
{
    struct start *start = nt_session_start() && nt_session_is_live() ? nt_alloc(1, sizeof *start) : NULL;
    if (start) {
        *start = wanted;
        start->watched = nt_session_expect_thread();
    }
    return start;
}

static void abandon(struct start *start)
{
    if (start->watched)
        nt_session_thread_failed();
    nt_free(start);
}

/** On the new thread. Frees @p prepared. */
static struct start arrive(struct start *prepared)
{
    const struct start start = *prepared;
    nt_free(prepared);
    if (start.watched)
        nt_session_thread_arrived();
    else
        nt_session_exclude_thread();
    return start;
}

static void *posix_trampoline(void *prepared)
{
    const struct start start = arrive(prepared);
    return start.body.posix(start.argument);
}

static int standard_trampoline(void *prepared)
{
    const struct start start = arrive(prepared);
    return start.body.standard(start.argument);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones

NT_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                             void *argument)
{
    int state;
    if (attributes && pthread_attr_getdetachstate(attributes, &state) == 0 &&
        state == PTHREAD_CREATE_DETACHED)
        nt_exit_note_detached_thread();
    struct start *start = prepare((struct start){.body.posix = body, .argument = argument});
    if (!start)
        return next().pthread_create(thread, attributes, body, argument);
    const int failure = next().pthread_create(thread, attributes, posix_trampoline, start);
    if (failure)
        abandon(start);
    return failure;
}

/* glibc's does not go through pthread_create's symbol. */
NT_EXPORT int thrd_create(thrd_t *thread, thrd_start_t body, void *argument)
{
    struct start *start = prepare((struct start){.body.standard = body, .argument = argument});
    if (!start)
        return next().thrd_create(thread, body, argument);
    const int result = next().thrd_create(thread, standard_trampoline, start);
    if (result != thrd_success)
        abandon(start);
    return result;
}

NT_EXPORT int pthread_detach(pthread_t thread)
{
    nt_exit_note_detached_thread();
    return next().pthread_detach(thread);
}

NT_EXPORT int thrd_detach(thrd_t thread)
{
    nt_exit_note_detached_thread();
    return next().thrd_detach(thread);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
