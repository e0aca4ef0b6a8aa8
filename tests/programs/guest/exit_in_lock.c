/* Exits in a signal handler. Its own pthread_mutex_unlock() has the signal come within a lock of the tool's.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

static _Thread_local volatile bool raises;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones
int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    static int (*real)(pthread_mutex_t *);
    if (!real)
        real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    if (raises)
        raise(SIGTERM);
    return real(mutex);
}

static void give_up(int number)
{
    (void)number;
    _exit(7);
}

static void *do_nothing(void *unused)
{
    return unused;
}

int main(void)
{
    pthread_t thread;
    signal(SIGTERM, give_up);
    raises = true;
    return pthread_create(&thread, NULL, do_nothing, NULL);
}
