/** Tells a change between two runs from chance. Less is better in every measure. */
#ifndef NT_DIFF_CHANGE_H
#define NT_DIFF_CHANGE_H

#include "diff/profile.h"

enum nt_change_verdict {
    NT_CHANGE_UNKNOWN, /**< A run does not have the measure. */
    NT_CHANGE_SAME,    /**< Within the margin. */
    NT_CHANGE_BETTER,
    NT_CHANGE_WORSE,
    NT_CHANGE_UNCLEAR /**< Beyond the margin, but other load on the machine may be the cause. */
};

struct nt_change {
    double before, after; /**< NaN if unknown. */
    double margin;        /**< The largest difference that counts as none. */
    enum nt_change_verdict verdict;
};

struct nt_tolerance {
    double deviations; /**< Standard deviations of sampling. */
    double noise;      /**< The fraction by which equal runs may differ, however many samples they have. */
};

/** The deviations at which all of so many @p tests of equal runs pass, 999 times in 1000. */
double nt_deviations_for(size_t tests);

/** A sampled sum in one run. */
struct nt_estimate {
    struct nt_sum sum;
    double grain; /**< The usual weight in that run, which tells how little may have gone without a sample. */
    double missing; /**< What it may lack, since samples were lost. */
    double whole;   /**< For a time: that of the run which it is a part of. */
};

/** The weight of a sample that is picked by its weight; 0 without any. */
static inline double nt_sum_grain(struct nt_sum sum)
{
    return sum.total > 0 ? sum.squares / sum.total : 0;
}

/** Differences of up to @p least are none. */
struct nt_change nt_change_of_sum(const struct nt_estimate *before, const struct nt_estimate *after,
                                  double least, const struct nt_tolerance *tolerance);
/** Of the weight whose locality is known. */
struct nt_change nt_change_of_remote_share(const struct nt_cost *before, const struct nt_cost *after,
                                           const struct nt_tolerance *tolerance);

static inline bool nt_change_is_real(const struct nt_change *change)
{
    return change->verdict == NT_CHANGE_BETTER || change->verdict == NT_CHANGE_WORSE;
}

const char *nt_change_verdict_name(enum nt_change_verdict verdict);

#endif
