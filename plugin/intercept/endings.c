/* The ways out of a process: exec, and the exits. */
#include "base/compiler.h"
#include "intercept/next.h"
#include "runtime/exit.h"
#include "runtime/session.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones

/* Found in advance: these are called after vfork and in signal handlers, where dlsym() must not be. */
static struct {
    __typeof__(&execve) execve;
    __typeof__(&execvpe) execvpe;
    __typeof__(&fexecve) fexecve;
    __typeof__(&exit) exit;
} next;

__attribute__((constructor)) static void find_next(void)
{
    next.execve = NT_NEXT(execve);
    next.execvpe = NT_NEXT(execvpe);
    next.exit = NT_NEXT(exit);
    next.fexecve = NT_NEXT(fexecve);
}

static bool is_runnable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0;
}

static bool is_on_path(const char *name)
{
    if (strchr(name, '/'))
        return is_runnable(name);
    const char *list = getenv("PATH");
    for (list = list ? list : "/bin:/usr/bin";; list++) {
        char path[PATH_MAX];
        const size_t length = strcspn(list, ":");
        if (length + strlen(name) + 2 <= sizeof path) {
            stpcpy(stpcpy(mempcpy(path, list, length), length ? "/" : ""), name);
            if (is_runnable(path))
                return true;
        }
        list += length;
        if (!*list)
            return false;
    }
}

/** The trace cannot be taken up again, so it is ended only for an exec that looks as if it will work. */
static void before_exec(bool (*will_work)(const char *), const char *name)
{
    const int program_errno = errno;
    if (!next.fexecve)
        find_next();
    if (nt_session_is_live() && (!will_work || will_work(name)))
        nt_session_end(NT_ENDING_EXEC, NULL);
    errno = program_errno;
}

NT_EXPORT int execve(const char *path, char *const words[], char *const environment[])
{
    before_exec(is_runnable, path);
    return next.execve(path, words, environment);
}

NT_EXPORT int execvpe(const char *name, char *const words[], char *const environment[])
{
    before_exec(is_on_path, name);
    return next.execvpe(name, words, environment);
}

NT_EXPORT int fexecve(int file, char *const words[], char *const environment[])
{
    before_exec(NULL, NULL);
    return next.fexecve(file, words, environment);
}

NT_EXPORT int execv(const char *path, char *const words[])
{
    return execve(path, words, environ);
}

NT_EXPORT int execvp(const char *name, char *const words[])
{
    return execvpe(name, words, environ);
}

/** The forms that list their words. These go on the stack, which is all that a child of vfork may use. */
static int exec_list(__typeof__(&execve) exec, const char *name, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **words = __builtin_alloca(count * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    return exec(name, words, has_environment ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(function, exec, has_environment)                              \
    NT_EXPORT int function(const char *name, const char *first, ...)            \
    {                                                                           \
        va_list rest;                                                           \
        va_start(rest, first);                                                  \
        const int result = exec_list(exec, name, first, rest, has_environment); \
        va_end(rest);                                                           \
        return result;                                                          \
    }

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

static void after_main(void *unused)
{
    (void)unused;
    nt_exit_begins();
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): what C++ compilers call
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *address_in_module);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

__attribute__((constructor)) static void prepare_for_exits(void)
{
    /* Registered before the program's handlers, so it runs after them. */
    at_quick_exit(nt_exit_now);
    /* A return from main passes our exit() by. The thread's own destructors are the first thing to follow. */
    if (syscall(SYS_gettid) == getpid())
        __cxa_thread_atexit_impl(after_main, NULL, &next);
}

NT_EXPORT void exit(int status)
{
    nt_exit_begins();
    if (!next.exit)
        find_next();
    next.exit(status);
    __builtin_unreachable();
}

/* The caller ends in there, by a call of _exit within glibc. */
NT_EXPORT int daemon(int keep_directory, int keep_descriptors)
{
    nt_exit_now();
    return NT_NEXT(daemon)(keep_directory, keep_descriptors);
}

NT_EXPORT void _exit(int status)
{
    nt_exit_now();
    for (;;)
        syscall(SYS_exit_group, status);
}

NT_EXPORT void _Exit(int status)
{
    _exit(status);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
