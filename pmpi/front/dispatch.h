/** Where every wrapper leads. */
#ifndef NT_PMPI_FRONT_DISPATCH_H
#define NT_PMPI_FRONT_DISPATCH_H

#include "lane.h"

enum nt_mpi_call_id {
    NT_CALL_Finalize,
#define NT_MPI_CALL(name, ...) NT_CALL_##name,
#include "calls.def"
    NT_CALL_COUNT
};

/** The name by which a call came in. It goes on to the next definition of that same name. */
enum nt_mpi_entry {
    NT_ENTRY_MPI,
    NT_ENTRY_PMPI,
    NT_ENTRY_COUNT
};

extern const struct nt_mpi_call_type nt_mpi_call_types[NT_CALL_COUNT];

/** Makes the call for the code at @p caller, traced or not. @p words is as in struct nt_mpi_call. */
int nt_mpi_dispatch(enum nt_mpi_call_id id, enum nt_mpi_entry entry, nt_word *words, const void *caller);

/** Readies the calling thread's lane for more polls like this one, if they are traced. */
void nt_mpi_open_lane(enum nt_lane_id lane_id, enum nt_mpi_call_id id, enum nt_mpi_entry entry,
                      const void *caller);

#endif
