/** The nodes of a machine, by what they mean for speed. */
#ifndef NT_ADVISE_TIERS_H
#define NT_ADVISE_TIERS_H

#include "machine/machine.h"

/** Memory of high bandwidth, beside the CPUs' ordinary memory. */
bool nt_node_is_fast(const struct nt_node *node);
/** CXL, persistent memory, or another memory-only node that is far from every CPU. */
bool nt_node_is_slow(const struct nt_machine *machine, const struct nt_node *node);

bool nt_node_is_ordinary(const struct nt_node *node); /**< It has both CPUs and memory. */
size_t nt_ordinary_node_count(const struct nt_machine *machine);

/** The numbers of the nodes that pass @p test, as in "0-3", to release with nt_free(). */
char *nt_node_list(const struct nt_machine *machine, bool (*test)(const struct nt_node *));

/** The most that an access can lose by going to another ordinary node, as a factor: by the distance, or by
 * all nodes drawing on the bandwidth of one. */
double nt_remote_slowdown(const struct nt_machine *machine);

#endif
