/*
 * Two threads each have the stand-in sample ROUNDS of every kind of operation, on an array of its own.
 * Options: lose, to lose samples; doze, likewise and as if asleep while throttled; move, to change CPU on the
 * way; spin, to go on for a while; sleep, likewise but idle.
 */
#include "stand_in.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 50,
    WORDS = 1 << 16,
    STRIDE = WORDS / ROUNDS
};
static long *cached, *local, *remote, *joined, *written;
static const char *option = "";
static cpu_set_t allowed;

/* The first instruction of each is its access. Weak, so that each stays as it is written. */
__attribute__((weak)) long load_word(const long *word)
{
    return *word;
}

__attribute__((weak)) void triple_int(int *number)
{
    *number *= 3;
}

__attribute__((weak)) void store_word(long *word, long value)
{
    *word = value;
}

__attribute__((weak)) void sweep(int round)
{
    const int i = round * STRIDE;
    const bool odd = round % 2;
    const struct operation operations[] = {
        {CACHED_LOAD, odd, (uint64_t)triple_int, (uint64_t)&cached[i], 1000},
        {JOINED_LOAD, odd, (uint64_t)load_word, (uint64_t)&joined[i], 1000},
        {REMOTE_LOAD, odd, (uint64_t)load_word, (uint64_t)&remote[i], 4000},
        {LOCAL_LOAD, odd, (uint64_t)load_word, (uint64_t)&local[i], 2000},
        {STORE, odd, (uint64_t)store_word, (uint64_t)&written[i], 2000},
        {ARITHMETIC, odd, (uint64_t)load_word, (uint64_t)&local[i], 2000},
        {LOCAL_LOAD, odd, 0xffffffff81000100, 0xffff888000001000, 1000},
    };
    for (size_t kind = 0; kind < sizeof operations / sizeof *operations; kind++)
        stand_in_sample(&operations[kind]);
}

/* To the first CPU, or the last. The collector is given time to follow. */
static void move(bool to_last)
{
    int chosen = -1;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && (to_last || chosen < 0))
            chosen = cpu;
    cpu_set_t one = {0};
    CPU_SET(chosen, &one);
    sched_setaffinity(0, sizeof one, &one);
    usleep(500000);
}

static void *work(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (strcmp(option, "move") == 0 && round % (ROUNDS / 2) == 0)
            move(round > 0);
        sweep(round);
    }
    if (strcmp(option, "lose") == 0)
        stand_in_lose(0);
    if (strcmp(option, "doze") == 0)
        stand_in_lose(1000000000);
    return unused;
}

static void spin(void)
{
    for (struct timespec used = {0}; used.tv_sec == 0 && used.tv_nsec < 700000000;) {
        for (long i = 0; i < 1000000; i++)
            ((volatile long *)local)[i * 4099 % WORDS]++;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

int main(int argc, char **argv)
{
    option = argc > 1 ? argv[1] : "";
    sched_getaffinity(0, sizeof allowed, &allowed);
    cached = malloc(WORDS * sizeof(long));
    local = malloc(WORDS * sizeof(long));
    remote = malloc(WORDS * sizeof(long));
    joined = malloc(WORDS * sizeof(long));
    written = malloc(WORDS * sizeof(long));
    for (int i = 0; i < WORDS; i++)
        cached[i] = local[i] = remote[i] = joined[i] = written[i] = i; /* first touch */
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    if (strcmp(option, "spin") == 0)
        spin();
    if (strcmp(option, "sleep") == 0)
        usleep(400000);
    return 0;
}
