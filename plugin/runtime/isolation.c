#include "runtime/isolation.h"

#include "base/clock.h"
#include "runtime/sanitizers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STACK_SIZE = 1 << 20,
    CLOSE_RANGE_CALL = 436,
    CLOSE_RANGE_UNSHARING = 2,
    FIRST_ORDINARY = 3
};

typedef int thread_creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static struct {
    bool table;
    struct stat stderr_file;
} shared;

static thread_creator *find_creator(void)
{
    /* A sanitizer must know of every thread. Other interposers, such as likwid-pin, are passed by. */
    void *creator = NULL;
    if (!nt_sanitizer_is_present()) {
        void *library = dlopen("libpthread.so.0", RTLD_LAZY | RTLD_NOLOAD);
        library = library ? library : dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
        creator = library ? dlsym(library, "pthread_create") : NULL;
    }
    creator = creator ? creator : dlsym(RTLD_DEFAULT, "pthread_create");
    dlerror();
    return (thread_creator *)creator;
}

bool nt_isolation_start_thread(const struct nt_setup *setup, void *(*body)(void *), void *argument,
                               pthread_t *thread, struct nt_error *error)
{
    /* glibc takes the program's thread-local data, which can be megabytes, out of the stack. */
    size_t stack_size = STACK_SIZE;
    for (size_t i = 0; i < setup->tls_count; i++)
        stack_size += setup->tls[i].size;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    thread_creator *create = find_creator();
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = create(thread, &attributes, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return failure == 0 ||
           nt_fail(error, "cannot start a thread: %s; see `ulimit -u` and `ulimit -v`", strerror(failure));
}

/** No descriptor lies beyond the size of the table, which is far below the limit. */
static int table_size(void)
{
    char status[4096] = "";
    const int file = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    const char *field =
        file >= 0 && read(file, status, sizeof status - 1) > 0 ? strstr(status, "FDSize:") : NULL;
    return field ? (int)strtol(field + strlen("FDSize:"), NULL, 10) : (int)sysconf(_SC_OPEN_MAX);
}

bool nt_isolation_leave_descriptors(void)
{
    if (syscall(CLOSE_RANGE_CALL, FIRST_ORDINARY, ~0U, CLOSE_RANGE_UNSHARING) != 0) {
        if (unshare(CLONE_FILES) != 0) {
            shared.table = true;
            fstat(STDERR_FILENO, &shared.stderr_file);
            return false;
        }
        for (int descriptor = table_size(); descriptor-- > FIRST_ORDINARY;)
            syscall(SYS_close, descriptor);
    }
    /* The standard numbers stay taken, or a message could end up in the journal. */
    syscall(SYS_close, STDIN_FILENO);
    syscall(SYS_close, STDOUT_FILENO);
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDWR)) >= 0 && descriptor < FIRST_ORDINARY)
        continue;
    if (descriptor >= 0)
        close(descriptor);
    return true;
}

bool nt_isolation_has_stderr(void)
{
    struct stat now;
    return !shared.table || (fstat(STDERR_FILENO, &now) == 0 && now.st_dev == shared.stderr_file.st_dev &&
                             now.st_ino == shared.stderr_file.st_ino);
}

void nt_isolation_ask_for_promptness(void)
{
    /* From Linux 6.12 on, a task with short time slices preempts the others. Older kernels ignore it. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime = 500 * NT_MICROSECOND;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}
