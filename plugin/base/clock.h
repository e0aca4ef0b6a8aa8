/** Time, in nanoseconds. Every timestamp of a process is on CLOCK_MONOTONIC. */
#ifndef NT_BASE_CLOCK_H
#define NT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NT_MICROSECOND UINT64_C(1000)
#define NT_MILLISECOND UINT64_C(1000000)
#define NT_SECOND UINT64_C(1000000000)

static inline uint64_t nt_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * NT_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t nt_clock_read(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return nt_nanoseconds(time);
}

static inline uint64_t nt_now(void)
{
    return nt_clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec nt_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NT_SECOND), (long)(nanoseconds % NT_SECOND)};
}

#endif
