/** Where the OpenMP threads of the process run: at first only its CPUs are known, later each thread's. */
#ifndef NT_INTERCEPT_PLACEMENT_TEAM_H
#define NT_INTERCEPT_PLACEMENT_TEAM_H

#include "base/vec.h"
#include "format/plan_questions.h"
#include "runtime/events.h"

#include <stdatomic.h>

typedef NT_VEC(struct nt_cpu_mask) nt_cpu_masks;

/** The largest outermost team is the one that counts. */
struct nt_team_watch {
    struct nt_cpu_mask process;
    nt_cpu_masks threads; /**< Empty until a team has been seen. */

    /* Private. */
    struct nt_cpu_mask before_mpi;
    nt_cpu_masks arriving;
    nt_team arriving_team;
    size_t arrived;
    uint64_t forks;
    _Atomic nt_team outermost;
    _Atomic uint32_t least_size; /**< Of a team that is worth a look. */
    _Atomic uint32_t size;       /**< Of `threads`. */
};

/** Prepares a zeroed watch, on the main thread and before the program starts. */
void nt_team_watch_init(struct nt_team_watch *watch);

/** Some MPI libraries bind a rank as they start. True if that is `done`, and `process` has changed. */
bool nt_team_watch_mpi(struct nt_team_watch *watch, bool done);

/* These two need no lock. */
void nt_team_watch_fork(struct nt_team_watch *watch, nt_team team);
bool nt_team_watch_wants(const struct nt_team_watch *watch, nt_team team, uint32_t size);

/** Notes the calling thread's CPUs. True if it is the last of its team, and `threads` has changed. */
bool nt_team_watch_arrive(struct nt_team_watch *watch, nt_team team, uint32_t index, uint32_t size);

#endif
