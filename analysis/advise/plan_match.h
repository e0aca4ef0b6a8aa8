/** Decides which entry of a plan is about which data. The writer of plans and their use share these rules. */
#ifndef NT_ADVISE_PLAN_MATCH_H
#define NT_ADVISE_PLAN_MATCH_H

#include "format/plan.h"
#include "query/labels.h"

/** Whether @p target is about the heap object @p object. Letter case counts only if @p exact. */
bool nt_plan_target_matches(const struct nt_plan_target *target, struct nt_labels *labels, uint32_t object,
                            bool exact);

/* These give the entry that fits best, or NULL. */
const struct nt_plan_entry *nt_plan_find_allocation(const struct nt_plan *plan, struct nt_labels *labels,
                                                    uint32_t object);
const struct nt_plan_entry *nt_plan_find_static(const struct nt_plan *plan, const char *symbol);

#endif
