/**
 * What the front and a module know of each other. A module is pmpi/module compiled against one MPI's header.
 * It links to neither that MPI nor the runtime, and reaches both through what it is handed here.
 *
 * To add an ABI: a row in front/identity.c, its name in abi_probe.h, CMakeLists.txt and
 * analysis/symbols/system_code.c, and its predefined handles in module/library.c if they are not plain
 * constants.
 */
#ifndef NT_PMPI_MODULE_H
#define NT_PMPI_MODULE_H

#include "base/memory.h"
#include "lane.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define NT_RUNTIME_FUNCTIONS(X)                  \
    X(enter, nt_event_enter)                     \
    X(leave, nt_event_leave)                     \
    X(poll_begin, nt_event_poll_begin)           \
    X(poll_enter, nt_event_poll_enter)           \
    X(poll_count, nt_event_poll_count)           \
    X(define_group, nt_event_define_group)       \
    X(transfer, nt_event_transfer)               \
    X(transfer_missed, nt_event_transfer_missed) \
    X(allocated, nt_event_allocated)             \
    X(releasing, nt_event_releasing)             \
    X(alloc, nt_alloc)                           \
    X(resize, nt_resize)                         \
    X(release, nt_free)

struct nt_mpi_runtime {
#define NT_MEMBER(member, function) __typeof__(function) *member;
    NT_RUNTIME_FUNCTIONS(NT_MEMBER)
#undef NT_MEMBER
};
// NOLINTEND(bugprone-macro-parentheses)

/** The program's MPI library. Both give NULL for a name that it lacks. */
struct nt_mpi_symbols {
    void *(*function)(void *library, const char *name);
    void *(*variable)(void *library, const char *name);
    void *library;
};

enum {
    NT_MPI_MODULE_VERSION = 3 /**< Raise it with any change to this file, call.h or lane.h. */
};

struct nt_mpi_module {
    int version;
    /** Before MPI is initialised. Gives NULL, or the name of a symbol that it needs and cannot find. */
    const char *(*bind)(const struct nt_mpi_runtime *runtime, const struct nt_mpi_symbols *symbols);
    /** After MPI_Init. False if that was a stub which stands before this MPI and left it untouched. */
    bool (*locate)(int *rank, int *ranks);
    /**
     * Once the runtime knows the rank, before the first call is traced. MPI_Finalize will call @p finalizing
     * after the program's own callbacks, while MPI still works.
     */
    void (*start)(void (*finalizing)(void));
    /** Makes the call and records it. */
    int (*trace)(struct nt_mpi_call *call);
    /** By enum nt_lane_id. */
    nt_lane_function *const *lane_functions;
    /** Drops the handle that a call is about to free, if that call is made from within another. */
    void (*forget)(const struct nt_mpi_call *call);
    /** After the last call is traced. */
    void (*stop)(void);
    /** Lets MPI work on what other ranks may be waiting for. Sends nothing. */
    void (*progress)(void);
};

/** The one symbol that a module exports. */
extern NT_EXPORT const struct nt_mpi_module numatrace_mpi_module;

#endif
