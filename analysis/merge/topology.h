/** The hosts' topologies among the journals. */
#ifndef NT_MERGE_TOPOLOGY_H
#define NT_MERGE_TOPOLOGY_H

#include "catalog/catalog.h"
#include "merge/parts.h"

/** Saves this host's as @p path, atomically, unless that exists. */
bool nt_topology_save(const char *path, struct nt_error *error);

/** That of a part's host, as a string of @p catalog; empty if it was not saved. */
nt_string nt_topology_load(const struct nt_part *part, struct nt_catalog *catalog);

#endif
