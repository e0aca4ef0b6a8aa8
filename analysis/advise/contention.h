/** What false and true sharing have in common: contended cache lines, and the writers on them. */
#ifndef NT_ADVISE_CONTENTION_H
#define NT_ADVISE_CONTENTION_H

#include "advise/rule.h"

/** Adds the contended lines of the current process on which threads use the @p same_bytes, or different ones,
 * to the cases of @p rule. A case's `amount` counts the samples that found a line modified elsewhere. */
void nt_contention_examine(struct nt_study *study, const struct nt_rule *rule, bool same_bytes);

/** Adds all time of the current process on the lines of code that are the keys of @p lines to the stake. */
void nt_case_stake_lines(struct nt_case *found, const struct nt_study *study,
                         const struct nt_histogram *lines);

/** Sets the evidence and the model. */
void nt_describe_contention(const struct nt_study *study, const struct nt_case *found,
                            struct nt_advice_finding *finding);

#endif
