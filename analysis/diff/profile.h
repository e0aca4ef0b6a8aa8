/** One run, reduced to what a comparison needs: the cost of each object and region, and how sure that is. */
#ifndef NT_DIFF_PROFILE_H
#define NT_DIFF_PROFILE_H

#include "diff/origin.h"
#include "query/query.h"

/** A sum of sampled weights. Their squares tell its variance, however they were thinned. */
struct nt_sum {
    double total;
    double squares;
};

struct nt_cost {
    uint64_t samples;
    struct nt_sum weight;
    struct nt_sum located; /**< The weight whose locality is known, */
    double remote;         /**< and the remote part of it. */
    struct nt_sum faults;
};

/** An object or a region. Those that the compiler made of one piece of source are one entry. */
struct nt_entry {
    struct nt_source_origin origin;
    const struct nt_label *label;
    const char *kind;
    char *caller;   /**< Where its site was called from, if another entry has the same site; or NULL. */
    uint64_t size;  /**< An object's bytes, a region's visits. */
    bool waits;     /**< A barrier, an MPI call or the like. */
    bool by_chance; /**< A run knows of it only if it was sampled, as of a static or a small block. */
    struct nt_cost cost;
};

enum nt_subject {
    NT_SUBJECT_OBJECT,
    NT_SUBJECT_REGION,
    NT_SUBJECT_COUNT
};

struct nt_entries {
    NT_VEC(struct nt_entry) all;
};

/** Waiting depends on all else that the machine does, so it counts only for `waiting` and its own regions. */
struct nt_profile {
    struct nt_dataset dataset;
    struct nt_query query;
    struct nt_result *result; /**< Without tables. */
    struct nt_entries entries[NT_SUBJECT_COUNT];
    struct nt_cost work;     /**< Its faults are those of the whole run. */
    struct nt_cost accesses; /**< The addressed part of `work`. */
    struct nt_cost waiting;
    double faults;         /**< As counted, not sampled. */
    double system_time;    /**< CPU time in the kernel, in nanoseconds. */
    double missing_weight; /**< Of lost samples, which any entry may lack; */
    double missing_faults; /**< and likewise. */
};

/** Borrows @p dataset and the patterns of @p rules. */
struct nt_profile *nt_profile_create(const struct nt_dataset *dataset, const struct nt_wrapper_rules *rules);
void nt_profile_destroy(struct nt_profile *profile); /**< Accepts NULL. */

#endif
