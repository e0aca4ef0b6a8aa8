#include "advise/moments.h"

#include "base/hash.h"

enum {
    /** A slice is about a millisecond, in which each running thread has a sample at the default rate. */
    SLICE_SHIFT = 20,
    /** Sparser samples, such as the signal sampler's, are paired within up to so many slices. */
    WIDEST_PAIRING = 16,
    MOST_MOMENTS = 1 << 16,
    /** With fewer meetings due, as when the threads shared a CPU, their absence proves nothing. */
    LEAST_DUE_MEETINGS = 6
};
/** Of those that are due beyond that. Some happen anyway, in the slice in which a line changes hands. */
#define FEW_MEETINGS 0.25

static bool is_kept(const struct nt_moment_log *log, uint64_t slice)
{
    return (nt_hash_mix(slice / WIDEST_PAIRING) & log->skipped) == 0;
}

static void thin(struct nt_moment_log *log)
{
    log->skipped = log->skipped << 1 | 1;
    size_t kept = 0;
    NT_VEC_EACH (moment, &log->moments)
        if (is_kept(log, moment->slice))
            log->moments.items[kept++] = *moment;
    log->moments.count = kept;
}

void nt_moment_log_add(struct nt_moment_log *log, const struct nt_access *access)
{
    const uint64_t slice = access->sample->time >> SLICE_SHIFT;
    if (log->moments.count == MOST_MOMENTS && log->skipped != UINT64_MAX)
        thin(log);
    if (is_kept(log, slice) && log->moments.count < MOST_MOMENTS)
        *NT_VEC_PUSH(&log->moments) = (struct nt_moment){slice, access->sample->address / NT_CACHE_LINE,
                                                         access->thread, access->object};
}

/** Counts the pairs of samples from two threads that have the same key. */
struct pairs {
    struct nt_map by_key, by_key_and_thread;
    double count;
};

static void add_to_pairs(struct pairs *pairs, uint64_t key, uint32_t thread)
{
    const uint64_t all = (*nt_map_insert(&pairs->by_key, key))++;
    const uint64_t own = (*nt_map_insert(&pairs->by_key_and_thread, nt_hash_add(nt_hash_mix(key), thread)))++;
    pairs->count += (double)all - (double)own;
}

static double end_pairs(struct pairs *pairs)
{
    nt_map_free(&pairs->by_key);
    nt_map_free(&pairs->by_key_and_thread);
    return pairs->count;
}

/* Without turns, two samples share a line as often at one time as they do at any two times. */
static bool keep_apart(const struct nt_moment_log *log, uint32_t object, uint64_t slices)
{
    struct pairs any = {0}, on_line = {0}, at_once = {0}, meeting = {0};
    NT_VEC_EACH (moment, &log->moments) {
        if (moment->object != object)
            continue;
        const uint64_t time = moment->slice / slices;
        add_to_pairs(&any, 0, moment->thread);
        add_to_pairs(&on_line, moment->cache_line, moment->thread);
        add_to_pairs(&at_once, time, moment->thread);
        add_to_pairs(&meeting, nt_hash_add(nt_hash_mix(time), moment->cache_line), moment->thread);
    }
    const double all = end_pairs(&any), meetings = end_pairs(&meeting);
    const double due = end_pairs(&at_once) * end_pairs(&on_line) / NT_MAX(all, 1.0);
    return meetings < FEW_MEETINGS * (due - LEAST_DUE_MEETINGS);
}

bool nt_threads_take_turns(const struct nt_moment_log *log, uint32_t object)
{
    for (uint64_t slices = 1; slices <= WIDEST_PAIRING; slices *= 2)
        if (keep_apart(log, object, slices))
            return true;
    return false;
}

void nt_moment_log_free(struct nt_moment_log *log)
{
    NT_VEC_FREE(&log->moments);
    log->skipped = 0;
}
