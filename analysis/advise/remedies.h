/** Turns the findings that a placement can cure into a plan. */
#ifndef NT_ADVISE_REMEDIES_H
#define NT_ADVISE_REMEDIES_H

#include "advise/advice.h"

/** Whether a plan would have an entry for @p finding. */
bool nt_finding_can_be_planned(const struct nt_catalog *catalog, const struct nt_advice_finding *finding);

/** As nt_plan_compose(). An object of several findings follows the first. */
char *nt_advice_compose_plan(const struct nt_advice *advice, size_t *entries);

#endif
