/** Tells which MPI the program uses, and loads the module for it. */
#ifndef NT_PMPI_FRONT_IDENTITY_H
#define NT_PMPI_FRONT_IDENTITY_H

#include "module.h"

struct nt_mpi_identity {
    const struct nt_mpi_module *module; /**< Bound; or NULL, and then the user has been told why. */
    char description[160];
};

/** @p init is the library's PMPI_Init, or else whatever serves as its MPI_Init. Keeps errno. */
struct nt_mpi_identity nt_mpi_identify(const void *init);

#endif
