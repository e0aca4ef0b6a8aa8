/** The hooks by which intercept/placement.c follows the program. Without a plan there are none. */
#ifndef NT_RUNTIME_PLACEMENT_HOOKS_H
#define NT_RUNTIME_PLACEMENT_HOOKS_H

#include "runtime/events.h"

#include <stdatomic.h>

struct nt_part;

/** All but the last are called on the program's threads, and keep errno. */
struct nt_placement_hooks {
    /** A block that is not small, on a watched thread. Gives whether its release must be told. */
    bool (*allocated)(const void *block, size_t size, enum nt_allocator allocator, const void *caller);
    /** A block if @p size is 0, else any range. It may be one that was never told. */
    void (*releasing)(const void *address, size_t size);
    void (*forked)(nt_team team);
    void (*team_begun)(nt_team team, uint32_t index, uint32_t size);
    /** Before MPI is initialised, and again with @p done afterwards. */
    void (*mpi_starts)(bool done);
    /** On the collector, before the journal ends. */
    void (*ending)(struct nt_part *part);
};

extern _Atomic(const struct nt_placement_hooks *) nt_current_placement_hooks;

/** Or NULL. */
static inline const struct nt_placement_hooks *nt_placement_hooks(void)
{
    return atomic_load_explicit(&nt_current_placement_hooks, memory_order_acquire);
}

#endif
