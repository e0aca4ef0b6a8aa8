/* Prints how often a thread took a lock, while it made temporaries that no plan names. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TEMPORARIES = 5000
};

static _Thread_local int locks;

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static _Thread_local int (*real)(pthread_mutex_t *);
    if (!real)
        real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_lock");
    locks++;
    return real(mutex);
}

static void *make_temporaries(void *unused)
{
    for (int i = 0; i < TEMPORARIES; i++) {
        void *volatile temporary = malloc(20000);
        free(temporary);
    }
    printf("%d\n", locks);
    return unused;
}

int main(void)
{
    void *volatile array = malloc(1 << 20); // the array
    pthread_t thread;
    if (pthread_create(&thread, NULL, make_temporaries, NULL) == 0)
        pthread_join(thread, NULL);
    free(array);
    return 0;
}
