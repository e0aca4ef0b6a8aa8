#include "machine/isolation.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t nt_isolated_fork(void)
{
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child != 0)
        return child;
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    return 0;
}

int nt_isolated_wait(pid_t child)
{
    int status = 0;
    return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFSIGNALED(status) ? WTERMSIG(status)
                                                                                          : 0;
}

/** If stdout or stderr was closed, the pipe has taken its place, and the child would lose that end. */
static bool make_pipe(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const int original = ends[1];
    ends[1] = fcntl(original, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(original);
    if (ends[1] < 0)
        close(ends[0]);
    return ends[1] >= 0;
}

static _Noreturn void serve(nt_isolated_work *work, const void *input, int out)
{
    size_t size = 0;
    const void *block = work(input, &size);
    _exit(!(block && nt_file_write_all(out, &size, sizeof size) && nt_file_write_all(out, block, size)));
}

static bool read_all(int fd, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = read(fd, (char *)bytes + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        if (got > 0)
            done += (size_t)got;
    }
    return true;
}

static void *receive(int fd)
{
    size_t size;
    if (!read_all(fd, &size, sizeof size))
        return NULL;
    void *block = nt_alloc(size, 1);
    if (read_all(fd, block, size))
        return block;
    nt_free(block);
    return NULL;
}

void *nt_run_isolated(nt_isolated_work *work, const void *input, struct nt_error *error)
{
    int ends[2];
    if (!make_pipe(ends)) {
        nt_error_set(error, "cannot make a pipe: %s", strerror(errno));
        return NULL;
    }
    const pid_t child = nt_isolated_fork();
    const int failure = errno;
    if (child == 0)
        serve(work, input, ends[1]);
    close(ends[1]);
    /* The answer tells success: where SIGCHLD is ignored, there is no status to wait for. */
    void *block = receive(ends[0]);
    close(ends[0]);
    const int fatal_signal = child > 0 ? nt_isolated_wait(child) : 0;
    if (child < 0)
        nt_error_set(error, "cannot start a process: %s", strerror(failure));
    else if (fatal_signal)
        nt_error_set(error, "its process was ended by a signal (%s)", strsignal(fatal_signal));
    else if (!block)
        nt_error_set(error, "its process ended early");
    return block;
}
