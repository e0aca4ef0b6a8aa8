/** The evidence for one cause, summed over objects and processes. A case that matters becomes a finding. */
#ifndef NT_ADVISE_CASE_H
#define NT_ADVISE_CASE_H

#include "advise/study.h"

struct nt_rule;

struct nt_case_object {
    uint32_t label;
    uint32_t touch_line; /**< A label, or 0. */
    uint64_t cost;
    uint64_t bytes;
    bool in_rows; /**< As in a finding, like the next. */
    bool gathered;
};

struct nt_case {
    const struct nt_rule *rule;
    uint32_t variant;           /**< The rule's own. */
    uint64_t samples;           /**< Those that show the fault. */
    uint64_t cost;              /**< What the fault accounts for. */
    uint64_t whole;             /**< What `cost` is a part of; the rule's own. */
    uint64_t work;              /**< Of the processes that have the fault. */
    struct nt_histogram stake;  /**< The most that the fix can affect, by row of `threads`. */
    struct nt_map staked_lines; /**< The threads and lines of code that are in `stake` already. */
    double slowdown;            /**< By which factor the fault stretches the stake; 0 if all of it may go. */
    bool unmeasured;            /**< The recorded times do not hold that slowdown yet. */
    bool hypothetical;          /**< It is predicted, although the dataset is not. */
    NT_VEC(struct nt_case_object) objects;
    struct nt_map object_positions;
    struct nt_histogram footprints; /**< Bytes in use by row of `processes`; every process with the fault. */
    struct nt_histogram faulty;     /**< Cost by the label of the line at fault. */
    struct nt_histogram uses;       /**< Cost by the label of a line in the loop that suffers. */
    struct nt_histogram culprits;   /**< By the index of the thread that causes it. */
    uint64_t amount;                /**< The rule's own. */
    char *detail;                   /**< The rule's own. */
};

/** The case of @p rule for a @p cause, such as the label of a function. Valid until the next call. */
struct nt_case *nt_case_of(struct nt_study *study, const struct nt_rule *rule, uint32_t variant,
                           uint32_t cause);
void nt_case_free(struct nt_case *found);

/** Notes that @p process has the fault, in @p footprint bytes more. */
void nt_case_add_process(struct nt_case *found, const struct nt_study *study, uint32_t process,
                         uint64_t footprint);
/** Adds an object of the current process, which has @p cost of the fault. */
struct nt_case_object *nt_case_add_object(struct nt_case *found, const struct nt_study *study,
                                          const struct nt_object_study *object, uint64_t cost);

/** Whether it has enough samples and cost to be worth a user's time. */
bool nt_case_matters(const struct nt_study *study, const struct nt_case *found);
/** As nt_case_matters(), for a fault that costs nothing where the data stays in the caches. */
bool nt_case_matters_beyond_caches(const struct nt_study *study, const struct nt_case *found);

/** The part of the run time that the fix can save at most, with room for sampling error. */
double nt_case_gain_bound(const struct nt_study *study, const struct nt_case *found);

#endif
