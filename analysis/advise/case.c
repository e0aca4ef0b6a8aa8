#include "advise/case.h"

#include "base/hash.h"

#include <math.h>

enum {
    LEAST_SAMPLES = 10,
    /** Data of less than this, in all, stays in the caches. */
    LEAST_FOOTPRINT = 1 << 20
};
#define LEAST_SHARE 0.02
#define LEAST_GAIN 0.01

struct nt_case *nt_case_of(struct nt_study *study, const struct nt_rule *rule, uint32_t variant,
                           uint32_t cause)
{
    const uint64_t key = nt_hash_add(nt_hash_mix((uintptr_t)rule), (uint64_t)variant << 32 | cause);
    uint64_t *position = nt_map_insert(&study->case_positions, key);
    if (!*position) {
        *NT_VEC_PUSH(&study->cases) = (struct nt_case){.rule = rule, .variant = variant};
        *position = study->cases.count;
    }
    return &study->cases.items[*position - 1];
}

void nt_case_free(struct nt_case *found)
{
    nt_histogram_free(&found->stake);
    nt_map_free(&found->staked_lines);
    NT_VEC_FREE(&found->objects);
    nt_map_free(&found->object_positions);
    nt_histogram_free(&found->footprints);
    nt_histogram_free(&found->faulty);
    nt_histogram_free(&found->uses);
    nt_histogram_free(&found->culprits);
    nt_free(found->detail);
}

void nt_case_add_process(struct nt_case *found, const struct nt_study *study, uint32_t process,
                         uint64_t footprint)
{
    const size_t known = found->footprints.bins.count;
    nt_histogram_add(&found->footprints, process, footprint);
    if (found->footprints.bins.count > known)
        found->work += study->processes[process].work;
}

struct nt_case_object *nt_case_add_object(struct nt_case *found, const struct nt_study *study,
                                          const struct nt_object_study *object, uint64_t cost)
{
    uint64_t *position = nt_map_insert(&found->object_positions, object->label);
    if (!*position) {
        NT_VEC_PUSH(&found->objects)->label = object->label;
        *position = found->objects.count;
    }
    struct nt_case_object *entry = &found->objects.items[*position - 1];
    entry->cost += cost;
    entry->bytes = NT_MAX(entry->bytes, object->bytes);
    entry->in_rows |=
        object->bytes >= 2 * object->largest_block && nt_page_log_blocks_are_whole(&object->page_log);
    entry->gathered |= object->pages.pattern == NT_PAGES_UNKNOWN &&
                       object->page_log.unlocated.total * 2 > object->page_log.users.total;
    found->cost += cost;
    nt_case_add_process(found, study, study->process, object->footprint);
    return entry;
}

/** The gain if the thread that decides the run time has the part @p stake of it at stake. */
static double gain_of(const struct nt_case *found, double stake)
{
    if (found->slowdown <= 0)
        return stake;
    const double added = (found->slowdown - 1) * stake;
    return found->unmeasured ? added / (1 + added) : added / found->slowdown;
}

static double largest_stake(const struct nt_case *found, uint64_t time)
{
    const struct nt_bin *largest = nt_histogram_largest(&found->stake);
    return largest ? NT_MIN(nt_fraction(largest->amount, time), 1) : 0;
}

bool nt_case_matters(const struct nt_study *study, const struct nt_case *found)
{
    return found->samples >= LEAST_SAMPLES && nt_fraction(found->cost, found->work) >= LEAST_SHARE &&
           gain_of(found, largest_stake(found, study->longest_user_time)) >= LEAST_GAIN;
}

bool nt_case_matters_beyond_caches(const struct nt_study *study, const struct nt_case *found)
{
    return nt_case_matters(study, found) &&
           nt_histogram_largest(&found->footprints)->amount >= LEAST_FOOTPRINT;
}

/* The upper end of Wilson's interval at two standard deviations, which is above 0 even without a sample. */
double nt_case_gain_bound(const struct nt_study *study, const struct nt_case *found)
{
    const double stake = largest_stake(found, study->longest_time),
                 samples = (double)NT_MAX(study->most_samples, 1);
    const double upper =
        (stake + 2 / samples + 2 * sqrt((stake * (1 - stake) + 1 / samples) / samples)) / (1 + 4 / samples);
    return gain_of(found, NT_MIN(upper, 1));
}
