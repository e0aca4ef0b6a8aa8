/** Chooses the node for each thread's share of a block. */
#ifndef NT_ADVISE_PLAN_NODES_H
#define NT_ADVISE_PLAN_NODES_H

#include "format/plan_questions.h"
#include "machine/machine.h"

/**
 * Each thread gets the nearest of the @p allowed nodes that is of the kind @p memory, or of any if that is
 * NULL. Neighbours with the same CPUs on several nodes divide these in order. To release with nt_free().
 */
struct nt_team_nodes *nt_plan_team_nodes(const struct nt_machine *machine, const struct nt_node_set *allowed,
                                         const char *memory, const struct nt_cpu_mask *threads, size_t count);

#endif
