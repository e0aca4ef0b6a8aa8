/** The verdict on a run: what is wrong, what it costs, and what to do. */
#ifndef NT_ADVISE_ADVICE_H
#define NT_ADVISE_ADVICE_H

#include "advise/finding.h"
#include "query/prediction.h"
#include "query/query.h"

struct nt_advice_request {
    const struct nt_dataset *recorded;
    /** With a machine, the faults of the recorded one are left out. Without one, a run on single nodes is
     * also judged on two. */
    struct nt_scenario scenario;
    uint64_t capacity; /**< Bytes of fast memory on each host; 0 for what the machine has. */
    struct nt_wrapper_rules wrapper_rules;
};

/** Time that is no memory problem. All are fractions. */
struct nt_waiting {
    double mpi;
    double openmp;
    double rank_imbalance;   /**< By how much the mean rank's work falls short of the busiest's. */
    double thread_imbalance; /**< The same among a rank's OpenMP threads, over all ranks. */
};

struct nt_advice {
    struct nt_query query;
    struct nt_result *result;                  /**< Of the recorded run, without tables. */
    NT_VEC(struct nt_advice_finding) findings; /**< Measured before predicted, then by falling bound. */
    struct nt_prediction *prediction;          /**< Or NULL. */
    const struct nt_assumptions *assumptions;  /**< Its own. */
    struct nt_waiting waiting;
    double memory_share;   /**< The part of the program's work that is spent on data beyond the caches. */
    bool conclusive;       /**< The samples are enough, and of a kind, to judge the run. */
    bool in_doubt;         /**< It is not conclusive, or the placement could not be judged. */
    char *verdict;         /**< Why nothing is worth fixing; NULL if there are findings. */
    NT_VEC(char *) limits; /**< What could not be judged in this run. */
};

/** Borrows all that @p request points to. NULL if its scenario will not do. */
struct nt_advice *nt_advise(const struct nt_advice_request *request, struct nt_error *error);
void nt_advice_destroy(struct nt_advice *advice); /**< Accepts NULL. */

#endif
