/** A call's arguments with their types: nt_arg_MEANING(call), which is 0 or NULL if the call has none. */
#ifndef NT_PMPI_MODULE_ARGUMENTS_H
#define NT_PMPI_MODULE_ARGUMENTS_H

#include "module/library.h"

#define NT_ARGUMENT(c_type, meaning)                                      \
    static inline c_type nt_arg_##meaning(const struct nt_mpi_call *call) \
    {                                                                     \
        return (c_type)NT_WORD(call, meaning);                            \
    }
#define NT_COUNT_ARGUMENT(meaning)                                                                  \
    static inline MPI_Count nt_arg_##meaning(const struct nt_mpi_call *call)                        \
    {                                                                                               \
        return call->type->large ? (MPI_Count)NT_WORD(call, meaning) : (int)NT_WORD(call, meaning); \
    }

NT_COUNT_ARGUMENT(count)
NT_COUNT_ARGUMENT(receive_count)
NT_ARGUMENT(MPI_Comm, comm)
NT_ARGUMENT(int, destination)
NT_ARGUMENT(int, source)
NT_ARGUMENT(int, root)
NT_ARGUMENT(int, tag)
NT_ARGUMENT(MPI_Op, op)
NT_ARGUMENT(const int *, counts)
NT_ARGUMENT(const int *, receive_counts)
NT_ARGUMENT(MPI_Datatype, type)
NT_ARGUMENT(MPI_Datatype, receive_type)
NT_ARGUMENT(const MPI_Datatype *, types)
NT_ARGUMENT(const MPI_Datatype *, receive_types)
NT_ARGUMENT(const void *, in_place)
NT_ARGUMENT(const MPI_Request *, request)
NT_ARGUMENT(const MPI_Request *, persistent)
NT_ARGUMENT(const MPI_Request *, requests)
NT_ARGUMENT(const MPI_Message *, message)
NT_ARGUMENT(MPI_Status *, status)
NT_ARGUMENT(MPI_Status *, statuses)
NT_ARGUMENT(const int *, flag)
NT_ARGUMENT(const int *, index)
NT_ARGUMENT(const int *, completed)
NT_ARGUMENT(const int *, indices)
NT_ARGUMENT(const MPI_Comm *, new_comm)
NT_ARGUMENT(const MPI_Comm *, old_comm)
NT_ARGUMENT(MPI_Win, window)
NT_ARGUMENT(const MPI_Win *, new_window)
NT_ARGUMENT(const MPI_Win *, old_window)
NT_ARGUMENT(MPI_Aint, size)
NT_ARGUMENT(const void *, base)
NT_ARGUMENT(void *const *, new_base)

/** Makes the call fill in a status, in @p spare if the program wants none, and gives its address. */
static inline const MPI_Status *nt_demand_status(struct nt_mpi_call *call, MPI_Status *spare)
{
    if (NT_HAS(call, status) && nt_arg_status(call) == MPI_STATUS_IGNORE)
        NT_WORD(call, status) = (nt_word)spare;
    return nt_arg_status(call);
}

#endif
