#ifndef NT_PMPI_MODULE_COLLECTIVES_H
#define NT_PMPI_MODULE_COLLECTIVES_H

#include "module/handlers.h"

/** Records the making or freeing of a communicator, blocking or not, as a collective on @p group. */
void nt_record_handle_collective(struct nt_mpi_call *call, enum nt_collective operation, uint32_t group);

#endif
