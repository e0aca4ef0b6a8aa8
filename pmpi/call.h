/**
 * An MPI call as the front hands it to a module, in terms that need no MPI header.
 *
 * Every argument of an intercepted call is an integer, a handle or a pointer. The 64-bit Linux ABIs give each
 * of those a register or stack slot of its own, and let the caller clean up. So arguments can be taken and
 * passed on as words, whatever the MPI, and surplus ones do no harm. The upper half of an int's word is junk.
 */
#ifndef NT_PMPI_CALL_H
#define NT_PMPI_CALL_H

#include "each.h"
#include "runtime/events.h"

typedef uintptr_t nt_word;
_Static_assert(sizeof(nt_word) == sizeof(long long), "MPI_Count and MPI_Offset must fit a word");

enum nt_mpi_action {
    /* Taken by the front. */
    NT_ACTION_PASS,
    NT_ACTION_INIT,
    NT_ACTION_FINALIZE,
    NT_ACTION_ABORT,
    /* Taken by the module: see module/handlers.h. */
    NT_ACTION_REGION,
    NT_ACTION_UNDESCRIBED,
    NT_ACTION_POLL,
    NT_ACTION_SEND,
    NT_ACTION_RECEIVE,
    NT_ACTION_POST_RECEIVE,
    NT_ACTION_MATCH,
    NT_ACTION_POLL_MATCH,
    NT_ACTION_RECEIVE_MATCHED,
    NT_ACTION_START,
    NT_ACTION_CANCEL,
    NT_ACTION_FREE_REQUEST,
    NT_ACTION_WAIT,
    NT_ACTION_TEST,
    NT_ACTION_COLLECTIVE,
    NT_ACTION_DERIVE_COMM,
    NT_ACTION_ASSEMBLE_COMM,
    NT_ACTION_FREE_COMM,
    NT_ACTION_ALLOCATE,
    NT_ACTION_RELEASE,
    NT_ACTION_CREATE_WINDOW,
    NT_ACTION_SHARE_WINDOW,
    NT_ACTION_FREE_WINDOW,
    NT_ACTION_PUT,
    NT_ACTION_GET,
    NT_ACTION_ACCUMULATE,
    NT_ACTION_ATOMIC,
    NT_ACTION_COUNT
};

/** Which argument has which meaning, counted from the end: the last is 1, and 0 means that there is none. */
struct nt_mpi_positions {
    uint8_t _;
    uint8_t comm, destination, source, root, tag, op;
    uint8_t count, counts, type, types; /**< Of what is sent, where a call has two sides. */
    uint8_t receive_count, receive_counts, receive_type, receive_types, target_count;
    uint8_t in_place;            /**< The buffer that may be MPI_IN_PLACE. */
    uint8_t request, persistent; /**< Where a new request goes. */
    uint8_t requests, message, status, statuses, flag, index, completed, indices;
    uint8_t new_comm, old_comm, window, new_window, old_window, size, base, new_base;
};

/** A row of calls.def. */
struct nt_mpi_call_type {
    struct nt_region_type region;
    uint8_t action;    /**< enum nt_mpi_action */
    uint8_t operation; /**< enum nt_collective */
    bool large;        /**< Counts have 64 bits. The row before is the same call with ints. */
    uint8_t arity;
    struct nt_mpi_positions at;
};

enum {
    NT_FEW_ARGUMENTS = 6,
    NT_MOST_ARGUMENTS = 13
};

/** The length of nt_mpi_call.words. */
#define NT_WORD_COUNT(arity) (1 + ((arity) <= NT_FEW_ARGUMENTS ? NT_FEW_ARGUMENTS : NT_MOST_ARGUMENTS))

typedef void (*nt_function)(void);

struct nt_mpi_call {
    const struct nt_mpi_call_type *type;
    nt_word *words; /**< The arguments in order, and then zeros. */
    nt_function next;
    bool *busy; /**< That of its thread: see struct nt_mpi_thread. */
    nt_visit visit;
    bool entered;
    uint64_t start; /**< Of a polling call. */
};

/** The initializer for a row's arguments. Each _ sets the same member, so -Woverride-init must be off. */
#define NT_CALL_TYPE(name, role, action_name, collective, is_large, ...)                        \
    {                                                                                           \
        .region = {"MPI_" #name, NT_ROLE_MPI_##role}, .action = NT_ACTION_##action_name,        \
        .operation = (collective), .large = (is_large), .arity = NT_ARITY(__VA_ARGS__), .at = { \
            NT_EACH(NT_POSITION, __VA_ARGS__)                                                   \
        }                                                                                       \
    }
#define NT_POSITION(position, meaning) .meaning = (position)

/** The word of the argument with that meaning. It reads 0 if the call has none. */
#define NT_WORD(call, meaning) ((call)->words[(call)->type->arity - (call)->type->at.meaning])
#define NT_HAS(call, meaning) ((call)->type->at.meaning != 0)

/** Makes the real call. */
static inline int nt_mpi_forward(const struct nt_mpi_call *call)
{
    typedef nt_word word;
    typedef int (*with_few)(word, word, word, word, word, word);
    typedef int (*with_most)(word, word, word, word, word, word, word, word, word, word, word, word, word);
    const word *w = call->words;
    if (call->type->arity <= NT_FEW_ARGUMENTS)
        return ((with_few)call->next)(w[0], w[1], w[2], w[3], w[4], w[5]);
    return ((with_most)call->next)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
                                   w[12]);
}

#endif
