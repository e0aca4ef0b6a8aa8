/** Work for the test programs. It lasts a given CPU time, so it gives the same samples on any machine. */
#ifndef NT_PROGRAMS_WORK_H
#define NT_PROGRAMS_WORK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(condition)   \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), abort()))

#define NOT_INLINED __attribute__((noinline))

static inline double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/** Arithmetic alone. */
static inline void compute(double seconds)
{
    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
        unsigned long state = 1;
        for (int i = 0; i < 100000; i++)
            __asm__ volatile("imul %0, %0" : "+r"(state));
    }
}

/** Updates every cache line of the bytes, again and again. Atomically, so that the time is at the access. */
static inline __attribute__((always_inline)) void sweep(void *bytes, size_t size, double seconds)
{
    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (size_t done = 0; done < (4 << 20); done += size)
            for (size_t at = 0; at + sizeof(long) <= size; at += 64)
                __atomic_fetch_add((long *)((char *)bytes + at), 1, __ATOMIC_SEQ_CST);
}

/** For numa-vm: an emulator takes interrupts only at jumps, and within string instructions. */
static inline void sweep_visibly(void *bytes, size_t size, double seconds)
{
    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
        void *at = bytes;
        size_t left = size;
        __asm__ volatile("rep stosb" : "+D"(at), "+c"(left) : "a"(1) : "memory");
    }
}

/** Runs the entry of @p cases that the first argument names. The list ends with a NULL name. */
struct test_case {
    const char *name;
    void (*run)(void);
};

static inline int run_case(const struct test_case *cases, int argc, char **argv)
{
    while (cases->name && (argc < 2 || strcmp(cases->name, argv[1]) != 0))
        cases++;
    CHECK(cases->name);
    cases->run();
    return 0;
}

// clang-format off
#define CASE(function) {#function, function}
// clang-format on

#endif
