/**
 * All that the OpenMP and MPI layers see of the runtime.
 *
 * Every function may be called from any thread at any time, also when nothing is traced (an inert process, a
 * forked child, after the end). None changes errno or fails. Only those that say so can wait.
 */
#ifndef NT_RUNTIME_EVENTS_H
#define NT_RUNTIME_EVENTS_H

#include "base/compiler.h"
#include "base/vocabulary.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/** Whether events are wanted. Once false, it stays false. */
bool nt_event_tracing(void);

/** Prints "numatrace: MESSAGE" on stderr and keeps it for the report; a repeated message is dropped. */
NT_PRINTF(1, 2) void nt_event_warn(const char *format, ...);

/** The directory of libnumatrace.so, or NULL if unknown. */
const char *nt_event_library_directory(void);

/* Regions */

/** Must be static: its address is its identity, and it is read later. */
struct nt_region_type {
    const char *name;
    enum nt_role role;
};

/** A thread's depth of nesting in a region, and whether that is only counted. 0 if it is not even that. */
typedef uint32_t nt_visit;

enum {
    NT_VISIT_ONLY_COUNTED = 1 << 16
};

/** Whether transfers within @p visit would be kept. */
static inline bool nt_visit_is_recorded(nt_visit visit)
{
    return visit != 0 && !(visit & NT_VISIT_ONLY_COUNTED);
}

/** @p code, or NULL, is an address within the call to the runtime; with the type, it makes the region. */
nt_visit nt_event_enter(const struct nt_region_type *type, const void *code);

/** Also leaves any inner region that is still open. */
void nt_event_leave(nt_visit visit);

/* Polls, which learn only at their end whether they are worth an event */

/** The start of one; 0 if it is among those that are not timed. One of the next two functions ends it. */
uint64_t nt_event_poll_begin(const struct nt_region_type *type);

/** Gives it a region after all. nt_event_leave() follows. */
nt_visit nt_event_poll_enter(const struct nt_region_type *type, uint64_t start);

/** Only adds it to a total of calls and time. */
void nt_event_poll_count(const struct nt_region_type *type, uint64_t start);

/** A thread's calls of one type that left no event. Only that thread writes it. */
struct nt_call_total {
    _Atomic uint64_t calls;
    uint64_t untimed_until; /**< A number of calls. */
};

/**
 * Lets the calling thread do without the three functions above, while a poll is not to be timed. Sets
 * @p *borrower, which must last as long as the thread, and makes it NULL again before the total goes.
 */
void nt_event_lend_total(const struct nt_region_type *type, struct nt_call_total **borrower);

static inline bool nt_call_total_wants_time(const struct nt_call_total *total)
{
    return atomic_load_explicit(&total->calls, memory_order_relaxed) >= total->untimed_until;
}

/** Gives the new number. With one writer, it needs no locked instruction. */
static inline uint64_t nt_call_total_add(struct nt_call_total *total)
{
    const uint64_t calls = atomic_load_explicit(&total->calls, memory_order_relaxed) + 1;
    atomic_store_explicit(&total->calls, calls, memory_order_relaxed);
    return calls;
}

/* OpenMP */

/** The OpenMP runtime is in use: the process is worth a journal. May wait. */
void nt_event_openmp_started(void);

/**
 * The runtime that holds @p code does not tell when a waiting thread runs a task. Samples within its waits
 * then count as a task's work, unless they are in the runtime's own code.
 */
void nt_event_tasks_unseen(const void *code);

/** Samples the calling thread from now until it ends, if that is not so already. May wait. */
void nt_event_thread_begin(void);

/** One run of a parallel region. Never 0, unless the region is not recorded. */
typedef uint64_t nt_team;

/** Changes with each run of a region that is recorded. */
nt_team nt_event_latest_team(void);

/** Opens a level of nesting, which nt_event_leave() closes after the region: that is the join. */
nt_visit nt_event_fork(const struct nt_region_type *type, const void *code, uint32_t requested,
                       nt_team *team);

/**
 * The calling thread starts on the region of @p team. The join ends that, and all regions within it, at the
 * join's time; so a worker's own nt_event_leave() may come late, as long as it precedes its next event.
 */
nt_visit nt_event_team_begin(const struct nt_region_type *type, nt_team team, uint32_t index, uint32_t size);

/* MPI */

/** Before MPI is initialised. Threads that the caller creates until the next function are MPI's own, and are
 * not sampled. May wait. */
void nt_event_mpi_starting(void);

/** After it. @p rank is -1 if that failed, or if this MPI is unknown and its calls will not be traced. */
void nt_event_mpi_started(int rank, int ranks, const char *library);

/** Ends the trace, within MPI_Finalize. Waits for the merge, calling @p progress (or NULL) meanwhile. */
void nt_event_mpi_finalize(void (*progress)(void));

/** Before PMPI_Abort. Waits until the journal is on disk. */
void nt_event_mpi_abort(void);

struct nt_group_definition {
    enum nt_group_kind kind;
    uint64_t identity; /**< The same in all its members, and for no other group of the job. */
    const char *name;
    uint32_t parent;        /**< An earlier result of nt_event_define_group(), or 0. */
    const int32_t *members; /**< Ranks of MPI_COMM_WORLD; -1 for a process of another job. */
    uint32_t member_count;
    const int32_t *remote_members;
    uint32_t remote_member_count;
};

/** Copies @p definition. Gives the id for nt_transfer.group; 0, if not recorded, is accepted there too. */
uint32_t nt_event_define_group(const struct nt_group_definition *definition);

/**
 * Adds to the innermost region of the calling thread. What starts something (a send, a request, a collective,
 * one-sided access) gets the time of the region's Enter, whenever this is called; all else that of its Leave.
 */
void nt_event_transfer(const struct nt_transfer *transfer);

/** Communication took place that no transfer describes, so the archive must not claim to have it all. */
void nt_event_transfer_missed(void);

/* Memory that a runtime hands out. A block takes the place of whatever was known of its addresses. */

/** While on, what the calling thread gets from malloc is the runtime's pool, and not the program's data. */
void nt_event_pooling(bool on);

/** After the allocation, from within the call that the program made: its stack names the object. */
void nt_event_allocated(const void *address, size_t size, enum nt_allocator allocator);

/** Before the release. Unknown addresses are ignored. */
void nt_event_releasing(const void *address);

#endif
