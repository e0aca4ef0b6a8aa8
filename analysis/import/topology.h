/** A recording's nodes and packages, in the form in which an archive keeps a machine. */
#ifndef NT_IMPORT_TOPOLOGY_H
#define NT_IMPORT_TOPOLOGY_H

#include "import/recording.h"

/**
 * hwloc XML, to release with nt_free(); NULL if the recording names no nodes. Nodes without CPUs are left
 * out: perf does not record which CPUs they are attached to.
 */
char *nt_recording_topology(const struct nt_recording *recording);

#endif
