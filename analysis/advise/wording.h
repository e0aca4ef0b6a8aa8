/** Phrases that several rules use. */
#ifndef NT_ADVISE_WORDING_H
#define NT_ADVISE_WORDING_H

#include "advise/case.h"
#include "base/text.h"
#include "query/figures.h"

#define NT_MISSED_TOUCHES                                                                                   \
    "The signal sampler sees only fills that take several milliseconds: trace a larger case, or allow the " \
    "timer sampler (`numatrace doctor` tells how)."

/** Returned by value, for use within one expression. Longer text is cut at a character. */
struct nt_phrase {
    char text[400];
};

/** As in "`a` (solver.c:41, 8 MiB) and 2 more objects". */
struct nt_phrase nt_phrase_objects(const struct nt_advice_finding *finding);
/** " at solver.c:57", or nothing for NULL. */
struct nt_phrase nt_phrase_at(const char *place);
/** The same for the line at fault; with several objects, also " and 2 more lines" if they have others. */
struct nt_phrase nt_phrase_at_fault(const struct nt_case *found, const struct nt_advice_finding *finding);
/** The keys of @p histogram, as in "thread 0" or "threads 0-3". */
struct nt_phrase nt_phrase_numbered(const char *noun, const struct nt_histogram *histogram);
/** The ranks that have the fault, as in "rank 0" or "ranks 0-3". */
struct nt_phrase nt_phrase_ranks(const struct nt_study *study, const struct nt_case *found);
/** What costs are of: "time", or with hardware sampling "sampled cost". */
const char *nt_cost_noun(const struct nt_study *study);

/** The place of the costliest label in @p lines, or NULL. */
const char *nt_chief_place(const struct nt_study *study, const struct nt_histogram *lines);

/** Sets the evidence and the model of a case whose `cost` is the remote part of its `whole`. */
void nt_describe_remote_cost(const struct nt_study *study, const struct nt_case *found,
                             struct nt_advice_finding *finding);

#endif
