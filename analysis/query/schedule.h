/** Recovers a static OpenMP schedule, block-wise or cyclic, from a few of the addresses that it dealt out. */
#ifndef NT_QUERY_SCHEDULE_H
#define NT_QUERY_SCHEDULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** A byte of a block, and the number of the thread that touched it. */
struct nt_mark {
    uint64_t offset;
    uint32_t thread;
};

/** Chunks go to the threads in turn; one of thread 0 begins at `origin`. A zeroed schedule is none. */
struct nt_schedule {
    double origin;
    double chunk;
    uint32_t threads;
    bool cyclic; /**< Otherwise the last thread has all the rest. */
};

/**
 * The coarsest schedule of @p threads that explains all @p marks, which are sorted by offset and lie within
 * @p size. False if there is none with chunks of a page or more, or if one might fit by chance.
 */
bool nt_schedule_fit(const struct nt_mark *marks, size_t count, uint64_t size, uint32_t threads,
                     struct nt_schedule *schedule);

uint32_t nt_schedule_thread(const struct nt_schedule *schedule, uint64_t offset);

#endif
