#include "diff/comparison.h"

#include "base/text.h"
#include "diff/pairing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /** Whether the ends of an array get huge pages depends on its address, which differs from run to run. */
    LEAST_FAULTS = 1024,
    /** Nanoseconds by which the start and end of a process vary. */
    LEAST_RUN_TIME = 50000000,
    FEW_SAMPLES = 100
};

static const struct nt_cost no_cost;

static const char *sampler_of(const struct nt_profile *profile)
{
    return nt_overview_sampler(&profile->result->overview, profile->dataset.catalog);
}

static const char *describe_unit(const struct nt_profile *profile)
{
    const struct nt_overview *overview = &profile->result->overview;
    if (strcmp(sampler_of(profile), "none") == 0)
        return "nothing";
    return overview->mixed_units                         ? "different things in different ranks"
           : nt_overview_is_timed(overview)              ? "CPU time"
           : overview->sampled->unit == NT_UNIT_ACCESSES ? "accesses"
                                                         : "events";
}

/** Both timers measure CPU time, but no two kinds of hardware count the same accesses. */
static bool check_units(const struct nt_profile *before, const struct nt_profile *after,
                        struct nt_error *error)
{
    const struct nt_overview *overview = &before->result->overview;
    if (strcmp(describe_unit(before), describe_unit(after)) == 0 && !overview->mixed_units &&
        (nt_overview_is_timed(overview) || strcmp(sampler_of(before), sampler_of(after)) == 0))
        return true;
    return nt_fail(
        error,
        "the runs cannot be compared: the first sampled %s (sampler %s), and the second %s (sampler "
        "%s); record both with the same `numatrace run --sampler`",
        describe_unit(before), sampler_of(before), describe_unit(after), sampler_of(after));
}

static void add_caveats_of_run(struct nt_comparison *comparison, const struct nt_profile *profile,
                               const char *which)
{
    const struct nt_overview *overview = &profile->result->overview;
    if (!nt_overview_is_complete(overview, profile->dataset.catalog) || overview->missing_ranks.count > 0)
        *NT_VEC_PUSH(&comparison->caveats) =
            nt_text_format("the %s run is incomplete, so its costs are too low", which);
    if (overview->samples < FEW_SAMPLES)
        *NT_VEC_PUSH(&comparison->caveats) =
            nt_text_format("the %s run has too few samples (%" PRIu64 ") to show any but a vast change; run "
                           "longer, or with a higher --rate",
                           which, overview->samples);
}

static void add_caveats(struct nt_comparison *comparison)
{
    const struct nt_catalog *before = comparison->before->dataset.catalog;
    const struct nt_catalog *after = comparison->after->dataset.catalog;
    add_caveats_of_run(comparison, comparison->before, "first");
    add_caveats_of_run(comparison, comparison->after, "second");
    if (before->processes.count != after->processes.count || before->threads.count != after->threads.count)
        *NT_VEC_PUSH(&comparison->caveats) =
            nt_text_copy("the runs differ in ranks or threads; costs are summed over all of them");
    if (strcmp(sampler_of(comparison->before), sampler_of(comparison->after)) != 0)
        *NT_VEC_PUSH(&comparison->caveats) =
            nt_text_format("the samplers differ (%s and %s), and may divide the same time differently",
                           sampler_of(comparison->before), sampler_of(comparison->after));
}

static struct nt_estimate weight_in(const struct nt_profile *profile, const struct nt_cost *cost)
{
    return (struct nt_estimate){cost->weight, nt_sum_grain(profile->work.weight), profile->missing_weight,
                                profile->work.weight.total};
}

static struct nt_estimate faults_in(const struct nt_profile *profile, const struct nt_cost *cost)
{
    return (struct nt_estimate){cost->faults, nt_sum_grain(profile->work.faults), profile->missing_faults, 0};
}

static struct nt_change compare_weights(const struct nt_comparison *comparison, const struct nt_cost *before,
                                        const struct nt_cost *after)
{
    const struct nt_estimate first = weight_in(comparison->before, before);
    const struct nt_estimate second = weight_in(comparison->after, after);
    struct nt_change change = nt_change_of_sum(&first, &second, 0, &comparison->tolerance);
    if (strcmp(sampler_of(comparison->before), "none") == 0)
        change = (struct nt_change){NAN, NAN, NAN, NT_CHANGE_UNKNOWN};
    return change;
}

/** A run without any faults did not watch them: every process has some. */
static struct nt_change compare_faults(const struct nt_comparison *comparison, struct nt_estimate before,
                                       struct nt_estimate after)
{
    const bool first = comparison->before->faults > 0, second = comparison->after->faults > 0;
    if (first && second)
        return nt_change_of_sum(&before, &after, LEAST_FAULTS, &comparison->tolerance);
    return (struct nt_change){first ? before.sum.total : NAN, second ? after.sum.total : NAN, NAN,
                              NT_CHANGE_UNKNOWN};
}

static struct nt_change doubted(struct nt_change change)
{
    change.verdict = nt_change_is_real(&change) ? NT_CHANGE_UNCLEAR : change.verdict;
    return change;
}

static struct nt_estimate exactly(double value)
{
    return (struct nt_estimate){.sum.total = value};
}

/** The kernel's time is in no sample. Polling can raise it too, so it counts only with the faults. */
static bool faults_explain(const struct nt_comparison *comparison, enum nt_change_verdict verdict)
{
    const struct nt_estimate first = exactly(comparison->before->system_time),
                             second = exactly(comparison->after->system_time);
    return comparison->totals[NT_METRIC_FAULTS].verdict == verdict &&
           nt_change_of_sum(&first, &second, LEAST_RUN_TIME, &comparison->tolerance).verdict == verdict;
}

static void compare_totals(struct nt_comparison *comparison)
{
    const struct nt_profile *before = comparison->before, *after = comparison->after;
    struct nt_change *totals = comparison->totals;
    totals[NT_METRIC_TIME] = compare_weights(comparison, &before->work, &after->work);
    totals[NT_METRIC_ACCESS_TIME] = compare_weights(comparison, &before->accesses, &after->accesses);
    totals[NT_METRIC_WAITING] = doubted(compare_weights(comparison, &before->waiting, &after->waiting));
    totals[NT_METRIC_REMOTE] =
        nt_change_of_remote_share(&before->accesses, &after->accesses, &comparison->tolerance);
    totals[NT_METRIC_FAULTS] = compare_faults(comparison, exactly(before->faults), exactly(after->faults));
    const struct nt_estimate first = exactly(nt_run_seconds(&before->dataset.catalog->run) * 1e9);
    const struct nt_estimate second = exactly(nt_run_seconds(&after->dataset.catalog->run) * 1e9);
    const struct nt_change wall = nt_change_of_sum(&first, &second, LEAST_RUN_TIME, &comparison->tolerance);
    /* One timing of each run cannot tell a slower program from a busier machine, unless its work agrees. */
    const bool explained =
        wall.verdict == totals[NT_METRIC_TIME].verdict || faults_explain(comparison, wall.verdict);
    totals[NT_METRIC_RUN_TIME] = explained ? wall : doubted(wall);
}

static void add_pair(struct nt_pairs *pairs, const struct nt_entry *before, const struct nt_entry *after)
{
    const struct nt_cost *first = before ? &before->cost : &no_cost,
                         *second = after ? &after->cost : &no_cost;
    if (first->samples || second->samples || first->faults.total > 0 || second->faults.total > 0)
        *NT_VEC_PUSH(&pairs->all) = (struct nt_pair){.before = before, .after = after};
}

static void list_pairs(struct nt_pairs *pairs, const struct nt_entries *before,
                       const struct nt_entries *after)
{
    size_t *partners = nt_pair_entries(before, after);
    bool *taken = nt_alloc(after->all.count, sizeof *taken);
    for (size_t i = 0; i < before->all.count; i++) {
        const bool paired = partners[i] != NT_UNPAIRED;
        add_pair(pairs, &before->all.items[i], paired ? &after->all.items[partners[i]] : NULL);
        if (paired)
            taken[partners[i]] = true;
    }
    for (size_t i = 0; i < after->all.count; i++)
        if (!taken[i])
            add_pair(pairs, NULL, &after->all.items[i]);
    nt_free(taken);
    nt_free(partners);
}

static double importance_of(const struct nt_comparison *comparison, const struct nt_pair *pair, double weight)
{
    const double run =
        fmax(fmax(comparison->before->work.weight.total, comparison->after->work.weight.total), 1);
    if (!nt_pair_has_changed(pair))
        return weight / run;
    const double scales[NT_ROW_METRICS] = {
        [NT_METRIC_TIME] = 1 / run,
        [NT_METRIC_REMOTE] = weight / run,
        [NT_METRIC_FAULTS] = 1 / fmax(fmax(comparison->before->faults, comparison->after->faults), 1)};
    double importance = 0;
    for (enum nt_metric metric = 0; metric < NT_ROW_METRICS; metric++)
        if (nt_change_is_real(&pair->changes[metric]))
            importance += fabs(pair->changes[metric].after - pair->changes[metric].before) * scales[metric];
    return importance;
}

static void compare_pair(const struct nt_comparison *comparison, struct nt_pair *pair)
{
    const struct nt_cost *before = pair->before ? &pair->before->cost : &no_cost;
    const struct nt_cost *after = pair->after ? &pair->after->cost : &no_cost;
    struct nt_change *changes = pair->changes;
    changes[NT_METRIC_TIME] = compare_weights(comparison, before, after);
    changes[NT_METRIC_REMOTE] = nt_change_of_remote_share(before, after, &comparison->tolerance);
    changes[NT_METRIC_FAULTS] = compare_faults(comparison, faults_in(comparison->before, before),
                                               faults_in(comparison->after, after));
    if (nt_pair_entry(pair)->waits) {
        changes[NT_METRIC_TIME] = doubted(changes[NT_METRIC_TIME]);
        changes[NT_METRIC_REMOTE] = doubted(changes[NT_METRIC_REMOTE]);
    }
    pair->importance = importance_of(comparison, pair, fmax(before->weight.total, after->weight.total));
}

static int compare_importance(const void *left, const void *right)
{
    const struct nt_pair *a = left, *b = right;
    if (nt_pair_has_changed(a) != nt_pair_has_changed(b))
        return nt_pair_has_changed(a) ? -1 : 1;
    if (a->importance != b->importance)
        return NT_COMPARE(b->importance, a->importance);
    return strcmp(nt_pair_entry(a)->label->name, nt_pair_entry(b)->label->name);
}

bool nt_comparison_init(struct nt_comparison *comparison, const struct nt_profile *before,
                        const struct nt_profile *after, double noise, struct nt_error *error)
{
    *comparison = (struct nt_comparison){.before = before, .after = after};
    if (!check_units(before, after, error))
        return false;
    add_caveats(comparison);
    size_t tests = NT_METRIC_COUNT;
    for (enum nt_subject subject = 0; subject < NT_SUBJECT_COUNT; subject++) {
        list_pairs(&comparison->pairs[subject], &before->entries[subject], &after->entries[subject]);
        tests += comparison->pairs[subject].all.count * NT_ROW_METRICS;
    }
    comparison->tolerance = (struct nt_tolerance){nt_deviations_for(tests), noise};
    compare_totals(comparison);
    for (struct nt_pairs *pairs = comparison->pairs; pairs < comparison->pairs + NT_SUBJECT_COUNT; pairs++) {
        NT_VEC_EACH (pair, &pairs->all)
            compare_pair(comparison, pair);
        if (pairs->all.count > 0)
            qsort(pairs->all.items, pairs->all.count, sizeof *pairs->all.items, compare_importance);
    }
    return true;
}

void nt_comparison_deinit(struct nt_comparison *comparison)
{
    for (enum nt_subject subject = 0; subject < NT_SUBJECT_COUNT; subject++)
        NT_VEC_FREE(&comparison->pairs[subject].all);
    NT_VEC_EACH (caveat, &comparison->caveats)
        nt_free(*caveat);
    NT_VEC_FREE(&comparison->caveats);
}

static bool any_is_real(const struct nt_change *changes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (nt_change_is_real(&changes[i]))
            return true;
    return false;
}

bool nt_pair_has_changed(const struct nt_pair *pair)
{
    return any_is_real(pair->changes, NT_ROW_METRICS);
}

const char *nt_pair_presence(const struct nt_pair *pair)
{
    if (pair->before && pair->after)
        return "both";
    if (nt_pair_entry(pair)->by_chance && !nt_pair_has_changed(pair))
        return "unsure";
    return pair->after ? "new" : "gone";
}

bool nt_comparison_has_changes(const struct nt_comparison *comparison)
{
    bool changed = any_is_real(comparison->totals, NT_METRIC_COUNT);
    for (enum nt_subject subject = 0; subject < NT_SUBJECT_COUNT; subject++)
        NT_VEC_EACH (pair, &comparison->pairs[subject].all)
            changed |= nt_pair_has_changed(pair);
    return changed;
}

const char *nt_metric_name(enum nt_metric metric)
{
    static const char *const names[] = {[NT_METRIC_TIME] = "time",
                                        [NT_METRIC_REMOTE] = "remote",
                                        [NT_METRIC_FAULTS] = "faults",
                                        [NT_METRIC_RUN_TIME] = "run_time",
                                        [NT_METRIC_ACCESS_TIME] = "access_time",
                                        [NT_METRIC_WAITING] = "waiting"};
    return names[metric];
}
