/** Where the program's threads may run: recorded for the report, and followed by the collector. */
#ifndef NT_RUNTIME_AFFINITY_H
#define NT_RUNTIME_AFFINITY_H

#include "runtime/pipeline.h"

/**
 * Records the CPUs of each thread, and lets the collector run on any of them. It would otherwise stay where
 * its creator was pinned, and take all its time from that one thread.
 */
void nt_affinity_follow(struct nt_pipeline *pipeline);

#endif
