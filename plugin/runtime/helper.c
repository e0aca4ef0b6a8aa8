/*
 * A child that calls exec always signals its parent, and wait() sees it. So the helper is a grandchild: the
 * child in between never execs, sends no signal, and ends at once. Both borrow our memory while we stand
 * still.
 */
#include "runtime/helper.h"

#include "base/clock.h"
#include "runtime/isolation.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_SIZE = 16 << 10,
    LAST_SIGNAL = 64
};

struct launch {
    const char *words[NT_MOST_HELPER_ARGUMENTS + 2];
    char *const *environment;
    int lifeline; /* Becomes the helper's standard output, which it holds open until it ends. */
    bool silent;
    volatile int failure;
    _Alignas(16) char stacks[2][STACK_SIZE];
};

/* System calls only, as the program's interposers and ours would act on the parent's state. */
static int become_helper(void *context)
{
    struct launch *launch = context;
    const uint64_t default_action[4] = {0};
    for (int number = 1; number <= LAST_SIGNAL; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
    const uint64_t still_blocked = UINT64_C(1) << (SIGPIPE - 1) | UINT64_C(1) << (SIGXFSZ - 1);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &still_blocked, NULL, sizeof still_blocked);
    syscall(SYS_dup2, launch->lifeline, STDOUT_FILENO);
    if (launch->silent)
        syscall(SYS_dup2, launch->lifeline, STDERR_FILENO);
    syscall(SYS_execve, launch->words[0], launch->words, launch->environment);
    launch->failure = errno;
    return 1;
}

static int go_between(void *context)
{
    struct launch *launch = context;
    const pid_t helper =
        clone(become_helper, launch->stacks[1] + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, launch);
    if (helper < 0)
        launch->failure = errno;
    else if (launch->failure)
        syscall(SYS_wait4, helper, NULL, 0, NULL);
    return 0;
}

static void await_end(int lifeline, uint64_t patience)
{
    const uint64_t deadline = nt_now() + patience;
    struct pollfd polled = {.fd = lifeline}; /* Only the hang-up is of interest. */
    for (uint64_t now; (now = nt_now()) < deadline;) {
        const struct timespec nap = nt_timespec(deadline - now);
        if (ppoll(&polled, 1, &nap, NULL) >= 0 || errno != EINTR)
            return;
    }
}

/** Takes over @p lifeline, which becomes the helper's standard output. */
static bool start(const struct nt_setup *setup, const char *const *arguments, int lifeline,
                  struct nt_error *error)
{
    char program[PATH_MAX];
    snprintf(program, sizeof program, "%s/" NT_LIBRARY_TO_PREFIX "bin/numatrace",
             setup->library_directory ? setup->library_directory : "?");
    struct launch launch = {
        .words = {program}, .environment = setup->environment.items, .lifeline = lifeline};
    for (size_t i = 0; i < NT_MOST_HELPER_ARGUMENTS && arguments[i]; i++)
        launch.words[i + 1] = arguments[i];
    launch.silent = !nt_isolation_has_stderr();
    const pid_t child = clone(go_between, launch.stacks[0] + STACK_SIZE, CLONE_VM | CLONE_VFORK, &launch);
    if (child < 0)
        launch.failure = errno;
    while (child > 0 && waitpid(child, NULL, (int)__WCLONE) < 0 && errno == EINTR)
        continue;
    close(lifeline);
    return !launch.failure || nt_fail(error, "cannot start %.700s: %s", program, strerror(launch.failure));
}

bool nt_helper_run(const struct nt_setup *setup, const char *const *arguments, uint64_t patience,
                   struct nt_error *error)
{
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return nt_fail(error, "cannot start numatrace %s: %s", arguments[0], strerror(errno));
    const bool started = start(setup, arguments, lifeline[1], error);
    if (started)
        await_end(lifeline[0], patience);
    close(lifeline[0]);
    return started;
}

int nt_helper_connect(const struct nt_setup *setup, const char *command, struct nt_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        nt_error_set(error, "cannot start numatrace %s: %s", command, strerror(errno));
        return -1;
    }
    if (start(setup, (const char *[]){command, NULL}, ends[1], error))
        return ends[0];
    close(ends[0]);
    return -1;
}
