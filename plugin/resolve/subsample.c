#include "resolve/subsample.h"

#include "base/compiler.h"
#include "base/hash.h"

enum {
    LEAST_STRATA_PER_SLOT = 4
};

static void join(struct nt_subsample *subsample, struct nt_stratum *earlier, const struct nt_stratum *later)
{
    const uint64_t weight = earlier->sample.weight + later->sample.weight;
    if (weight > 0 && nt_hash_mix(++subsample->random) % weight < later->sample.weight)
        earlier->sample = later->sample;
    earlier->sample.weight = weight;
    earlier->count += later->count;
}

/** Joins @p stratum to its slot's latest if that has room; else appends it. */
static bool place(struct nt_subsample *subsample, struct nt_stratum stratum)
{
    uint64_t *latest = nt_map_insert(&subsample->latest, stratum.sample.header.subject);
    if (!latest)
        return false;
    if (*latest && subsample->strata.items[*latest - 1].count < UINT64_C(1) << subsample->halvings) {
        join(subsample, &subsample->strata.items[*latest - 1], &stratum);
        return true;
    }
    if (!NT_VEC_APPEND(&subsample->strata, stratum))
        return false;
    *latest = subsample->strata.count;
    return true;
}

/** In place, and so without a way to fail: a stratum never lands behind where it was. */
static void halve(struct nt_subsample *subsample)
{
    const size_t count = subsample->strata.count;
    subsample->halvings++;
    subsample->strata.count = 0;
    nt_map_clear(&subsample->latest);
    for (size_t i = 0; i < count; i++)
        place(subsample, subsample->strata.items[i]);
}

bool nt_subsample_add(struct nt_subsample *subsample, const struct nt_sample_record *sample)
{
    if (subsample->strata.count >=
            NT_MAX(subsample->capacity, LEAST_STRATA_PER_SLOT * subsample->latest.count) &&
        subsample->strata.count > 0)
        halve(subsample);
    subsample->seen++;
    return place(subsample, (struct nt_stratum){*sample, 1});
}

void nt_subsample_free(struct nt_subsample *subsample)
{
    NT_VEC_FREE(&subsample->strata);
    nt_map_free(&subsample->latest);
}
