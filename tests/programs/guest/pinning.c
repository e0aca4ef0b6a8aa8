/* A preloaded tool that, like likwid-pin, numbers threads as they are created. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument)
{
    static int created;
    printf("pinning thread %d\n", ++created);
    return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, body,
                                                                             argument);
}
