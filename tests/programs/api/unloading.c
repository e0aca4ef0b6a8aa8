/* Loads the sampling library, uses its signal sampler and unloads it, twice; and then needs glibc's handler.
 */
#include "work.h"

#include <dlfcn.h>
#include <numatrace_sampling.h>
#include <pthread.h>
#include <unistd.h>

#define CALL(name, ...) CHECK(((__typeof__(&(name)))dlsym(library, #name))(__VA_ARGS__) == NUMATRACE_OK)

static void count(const struct numatrace_batch *batch, void *total)
{
    *(_Atomic size_t *)total += batch->count;
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

int main(int argc, char **argv)
{
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(argv[argc - 1], RTLD_NOW);
        CHECK(library);
        _Atomic size_t total = 0;
        const struct numatrace_sampler_options options = {
            .size = sizeof options, .callback = count, .context = (void *)&total, .sampler = "signal"};
        struct numatrace_sampler *sampler;
        CALL(numatrace_sampler_start, &options, &sampler, NULL);
        CALL(numatrace_sampler_add_thread, sampler, 0, NULL);
        for (int step = 0; step < 100 && total < 8; step++)
            compute(0.03);
        CALL(numatrace_sampler_stop, sampler, NULL);
        CHECK(total >= 8 && dlclose(library) == 0);
    }
    /* glibc tells the other threads of setuid() by the signal that the sampler uses. */
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle, NULL) == 0 && setuid(getuid()) == 0);
    compute(0.08);
    return 0;
}
