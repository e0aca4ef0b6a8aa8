/**
 * Tells threads that use cache lines at once from threads that take turns, as when jobs with padded results
 * go to whichever thread is free. Over a whole run the two look alike.
 */
#ifndef NT_ADVISE_MOMENTS_H
#define NT_ADVISE_MOMENTS_H

#include "advise/access.h"

struct nt_moment {
    uint64_t slice; /**< Of time. */
    uint64_t cache_line;
    uint32_t thread;
    uint32_t object;
};

/** A zeroed log is empty. When it is full, it halves the slices that it keeps, alike for all threads. */
struct nt_moment_log {
    NT_VEC(struct nt_moment) moments;
    uint64_t skipped; /**< A slice is kept if its hash has none of these bits. */
};

void nt_moment_log_add(struct nt_moment_log *log, const struct nt_access *access);
/** Whether the samples show that threads which use the label @p object at once keep to different lines. */
bool nt_threads_take_turns(const struct nt_moment_log *log, uint32_t object);
void nt_moment_log_free(struct nt_moment_log *log);

#endif
