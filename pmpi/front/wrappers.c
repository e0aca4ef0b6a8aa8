/*
 * The entry points: MPI_X and PMPI_X for each row of calls.def.
 *
 * PMPI_X is the Fortran wrapper. The mpif.h, mpi and mpi_f08 bindings all end in a C call, by one name or the
 * other, after turning their handles, statuses, array descriptors and MPI_IN_PLACE into C's. Taking them
 * there needs no knowledge of a Fortran compiler's names or of a binding's layouts.
 */
#include "front/lanes.h"

#pragma GCC diagnostic ignored "-Woverride-init"

const struct nt_mpi_call_type nt_mpi_call_types[NT_CALL_COUNT] = {
    {.region = {"MPI_Finalize", NT_ROLE_MPI_OTHER}, .action = NT_ACTION_FINALIZE},
#define NT_MPI_CALL(...) NT_CALL_TYPE(__VA_ARGS__),
#include "calls.def"
};

// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` brings its own
#define WRAPPER(prefix, name, arity, parameters, ...)                                                  \
    NT_EXPORT int prefix##_##name parameters                                                           \
    {                                                                                                  \
        nt_word words[NT_WORD_COUNT(arity)] = {__VA_ARGS__};                                           \
        return nt_mpi_dispatch(NT_CALL_##name, NT_ENTRY_##prefix, words, __builtin_return_address(0)); \
    }
/* Both ways out are jumps, so the wrapper needs no stack frame. */
#define POLL_WRAPPER(prefix, name, arity, parameters, ...)                                              \
    NT_COLD static int refused_##prefix##_##name(nt_word a, nt_word b, nt_word c, nt_word d, nt_word e, \
                                                 const void *caller)                                    \
    {                                                                                                   \
        nt_word words[NT_WORD_COUNT(arity)] = {a, b, c, d, e};                                          \
        nt_mpi_open_lane(NT_LANE_##name, NT_CALL_##name, NT_ENTRY_##prefix, caller);                    \
        return nt_mpi_dispatch(NT_CALL_##name, NT_ENTRY_##prefix, words, caller);                       \
    }                                                                                                   \
    NT_EXPORT int prefix##_##name parameters                                                            \
    {                                                                                                   \
        _Static_assert((arity) < NT_FEW_ARGUMENTS, "a lane needs one register for itself");             \
        nt_word words[NT_WORD_COUNT(arity)] = {__VA_ARGS__};                                            \
        const struct nt_mpi_call call = {.type = &nt_mpi_call_types[NT_CALL_##name], .words = words};   \
        const void *caller = __builtin_return_address(0);                                               \
        if (nt_lane_admits(NT_LANE_##name, NT_ENTRY_##prefix, caller, &call))                           \
            return nt_lane_take(NT_LANE_##name, words);                                                 \
        return refused_##prefix##_##name(words[0], words[1], words[2], words[3], words[4], caller);     \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define BOTH_NAMES(DEFINE, ...) DEFINE(MPI, __VA_ARGS__) DEFINE(PMPI, __VA_ARGS__)
#define PARAMETER(position, meaning) nt_word word_##position
#define ARGUMENT(position, meaning) word_##position
#define ROW(DEFINE, name, role, action, operation, large, ...)                         \
    BOTH_NAMES(DEFINE, name, NT_ARITY(__VA_ARGS__), (NT_EACH(PARAMETER, __VA_ARGS__)), \
               NT_EACH(ARGUMENT, __VA_ARGS__))

BOTH_NAMES(WRAPPER, Finalize, 0, (void), 0)

#define NT_MPI_CALL(...) ROW(WRAPPER, __VA_ARGS__)
#define NT_MPI_HOT_POLL(...) ROW(POLL_WRAPPER, __VA_ARGS__)
#include "calls.def"
