/*
 * Forks while another thread holds a lock of the tool's, and lets the child be the first to use OpenMP. The
 * program's own pthread_mutex_unlock() brings that moment about: it keeps the lock until the fork is over.
 */
#include "work.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local bool keeps_next_lock;
static sem_t locked, forked;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones
int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    static int (*real)(pthread_mutex_t *);
    if (!real)
        real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    if (keeps_next_lock) {
        keeps_next_lock = false;
        sem_post(&locked);
        sem_wait(&forked);
    }
    return real(mutex);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void *start_a_thread(void *unused)
{
    pthread_t thread;
    keeps_next_lock = true;
    CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0);
    CHECK(!keeps_next_lock);
    pthread_join(thread, NULL);
    return unused;
}

int main(void)
{
    pthread_t thread;
    sem_init(&locked, 0, 0);
    sem_init(&forked, 0, 0);
    CHECK(pthread_create(&thread, NULL, start_a_thread, NULL) == 0);
    sem_wait(&locked);
    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
#pragma omp parallel num_threads(2)
        sem_post(&forked);
        _exit(0);
    }
    sem_post(&forked);
    pthread_join(thread, NULL);
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    printf("the child's status is %d\n", status);
    return 0;
}
