/** Puts into words what a prediction takes for granted. */
#ifndef NT_QUERY_ASSUMPTIONS_H
#define NT_QUERY_ASSUMPTIONS_H

#include "query/seating.h"

void nt_assumptions_init(struct nt_assumptions *assumptions, const struct nt_scenario *scenario,
                         const struct nt_catalog *catalog, const struct nt_machine *machine,
                         const struct nt_seating *seating);
void nt_assumptions_deinit(struct nt_assumptions *assumptions);

#endif
