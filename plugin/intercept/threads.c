/* Every new thread starts in a trampoline, which has it sampled before it touches any data. */
#include "base/compiler.h"
#include "base/memory.h"
#include "intercept/next.h"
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
    struct start *start = prepare((struct start){.body.posix = body, .argument = argument});
    if (!start)
        return NT_NEXT(pthread_create)(thread, attributes, body, argument);
    const int failure = NT_NEXT(pthread_create)(thread, attributes, posix_trampoline, start);
    if (failure)
        abandon(start);
    return failure;
}

/* glibc's does not go through pthread_create's symbol. */
NT_EXPORT int thrd_create(thrd_t *thread, thrd_start_t body, void *argument)
{
    struct start *start = prepare((struct start){.body.standard = body, .argument = argument});
    if (!start)
        return NT_NEXT(thrd_create)(thread, body, argument);
    const int result = NT_NEXT(thrd_create)(thread, standard_trampoline, start);
    if (result != thrd_success)
        abandon(start);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
