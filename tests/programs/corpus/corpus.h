/*
 * Each program of the corpus has one fault, which -DREPAIRED or another launch cures. Comments mark the lines
 * that the advice must name. A program runs for a given CPU time, so that it gets as many samples on any
 * machine.
 */
#ifndef CORPUS_H
#define CORPUS_H

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static inline double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/** Whether the calling thread is still within its time, which counts from the first call. */
static inline int has_time(void)
{
    static double end;
    const double now = thread_seconds();
    const char *seconds = getenv("CORPUS_SECONDS");
    if (end == 0)
        end = now + (seconds ? strtod(seconds, NULL) : 0.25);
    return now < end;
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/** Makes the compiler believe that the data is used. */
static inline void keep(const void *data)
{
    __asm__ volatile("" : : "r"(data) : "memory");
}

/** A copy in one instruction, which is the only kind whose address an emulator lets the sampler see. */
#define COPY_BYTES(to, from, bytes)                                                           \
    do {                                                                                      \
        void *target = (to), *source = (from);                                                \
        size_t count = (bytes);                                                               \
        __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(count) : : "memory"); \
    } while (0)

#endif
