#include "advise/strides.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    /** With fewer, the addresses may have a common divisor by chance. */
    LEAST_SAMPLES = 12
};

static uint64_t greatest_divisor(uint64_t a, uint64_t b)
{
    while (b > 0) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static uint64_t key_of(const struct nt_access *access)
{
    return nt_hash_mix((uint64_t)access->sample->frame << 32 | access->object) + access->thread;
}

void nt_stride_log_expect(const struct nt_stride_log *log, const struct nt_access *access,
                          enum nt_fetch round)
{
    if (nt_sample_writes(access->sample))
        nt_fetch(round, &log->positions, key_of(access), log->strides.items, sizeof *log->strides.items);
}

void nt_stride_log_add(struct nt_stride_log *log, const struct nt_access *access)
{
    const struct nt_sample *sample = access->sample;
    if (!nt_sample_writes(sample))
        return;
    uint64_t *position = nt_map_insert(&log->positions, key_of(access));
    if (!*position) {
        *NT_VEC_PUSH(&log->strides) = (struct nt_stride){
            .frame = sample->frame,
            .object = access->object,
            .thread = access->thread,
            .line = access->line,
            .width = nt_sample_width(sample),
            .low = sample->address,
        };
        *position = log->strides.count;
    }
    struct nt_stride *stride = &log->strides.items[*position - 1];
    stride->stride = greatest_divisor(stride->stride, distance(stride->low, sample->address));
    stride->low = NT_MIN(stride->low, sample->address);
    stride->high = NT_MAX(stride->high, sample->address);
    stride->samples++;
    stride->cost += access->cost;
}

static int compare_strides(const void *left, const void *right)
{
    const struct nt_stride *a = left, *b = right;
    return a->frame != b->frame ? NT_COMPARE(a->frame, b->frame) : NT_COMPARE(a->object, b->object);
}

static bool share_their_range(const struct nt_stride *a, const struct nt_stride *b)
{
    const uint64_t low = NT_MAX(a->low, b->low), high = NT_MIN(a->high, b->high);
    return high > low && high - low >= (NT_MAX(a->high, b->high) - NT_MIN(a->low, b->low)) / 2;
}

static bool interleave(const struct nt_stride *a, const struct nt_stride *b)
{
    const uint64_t period = greatest_divisor(a->stride, b->stride);
    if (NT_MIN(a->samples, b->samples) < LEAST_SAMPLES || period == 0 || !share_their_range(a, b))
        return false;
    /* From an address of a's, the next one of b's lies this far ahead. */
    const uint64_t ahead = (b->low % period + period - a->low % period) % period;
    const uint64_t room = period % NT_CACHE_LINE ? NT_CACHE_LINE : NT_CACHE_LINE - a->low % NT_CACHE_LINE;
    return ahead >= a->width && ahead < room && period - ahead >= b->width;
}

void nt_stride_log_conclude(struct nt_stride_log *log)
{
    nt_map_free(&log->positions);
    if (log->strides.count == 0)
        return;
    qsort(log->strides.items, log->strides.count, sizeof *log->strides.items, compare_strides);
    const struct nt_stride *end = log->strides.items + log->strides.count;
    NT_VEC_EACH (a, &log->strides)
        for (struct nt_stride *b = a + 1; b < end && compare_strides(a, b) == 0; b++)
            if (interleave(a, b) || interleave(b, a))
                a->interleaved = b->interleaved = true;
}

void nt_stride_log_free(struct nt_stride_log *log)
{
    NT_VEC_FREE(&log->strides);
    nt_map_free(&log->positions);
}
