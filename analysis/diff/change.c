#include "diff/change.h"

#include <math.h>

static const double FALSE_ALARMS = 0.001;

double nt_deviations_for(size_t tests)
{
    double deviations = 0;
    while (erfc(deviations / M_SQRT2) * (double)NT_MAX(tests, 1) > FALSE_ALARMS)
        deviations += 1.0 / 64;
    return deviations;
}

static struct nt_change judge(double before, double after, double margin)
{
    const enum nt_change_verdict verdict = after - before > margin   ? NT_CHANGE_WORSE
                                           : before - after > margin ? NT_CHANGE_BETTER
                                                                     : NT_CHANGE_SAME;
    return (struct nt_change){before, after, margin, verdict};
}

static double grain_of(const struct nt_estimate *estimate)
{
    return fmax(nt_sum_grain(estimate->sum), estimate->grain);
}

/* If nothing changed, both are counts of one true sum, each with a variance of that sum times its grain. */
struct nt_change nt_change_of_sum(const struct nt_estimate *before, const struct nt_estimate *after,
                                  double least, const struct nt_tolerance *tolerance)
{
    const double mean = (before->sum.total + after->sum.total) / 2,
                 grains = grain_of(before) + grain_of(after);
    const struct nt_estimate *lower = before->sum.total < after->sum.total ? before : after;
    const double sampling = tolerance->deviations * sqrt(mean * grains) + grains / 2;
    /* Disturbances add up as variances do, so a short part of a run varies by a larger fraction of itself. */
    const double noise = tolerance->noise * sqrt(mean * fmax(mean, (before->whole + after->whole) / 2));
    return judge(before->sum.total, after->sum.total, fmax(hypot(sampling, noise) + lower->missing, least));
}

static double remote_share(const struct nt_cost *cost)
{
    return cost->located.total > 0 ? cost->remote / cost->located.total : NAN;
}

struct nt_change nt_change_of_remote_share(const struct nt_cost *before, const struct nt_cost *after,
                                           const struct nt_tolerance *tolerance)
{
    const double first = remote_share(before), second = remote_share(after);
    if (isnan(first) || isnan(second))
        return (struct nt_change){first, second, NAN, NT_CHANGE_UNKNOWN};
    /* As many samples of equal weight would be as exact. */
    const double n = before->located.total / nt_sum_grain(before->located);
    const double m = after->located.total / nt_sum_grain(after->located);
    /* Two made-up samples, one of each kind, keep a share of 0 or 1 from seeming certain. */
    const double pooled = (first * n + second * m + 1) / (n + m + 2), spread = 1 / n + 1 / m;
    const double sampling = tolerance->deviations * sqrt(pooled * (1 - pooled) * spread) + spread / 2;
    /* A share near one half moves by this when the times of its parts move apart by the noise. */
    return judge(first, second, hypot(sampling, tolerance->noise / 4));
}

const char *nt_change_verdict_name(enum nt_change_verdict verdict)
{
    static const char *const names[] = {[NT_CHANGE_UNKNOWN] = "unknown",
                                        [NT_CHANGE_SAME] = "same",
                                        [NT_CHANGE_BETTER] = "better",
                                        [NT_CHANGE_WORSE] = "worse",
                                        [NT_CHANGE_UNCLEAR] = "unclear"};
    return names[verdict];
}
