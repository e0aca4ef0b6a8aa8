/** Where the parts of numatrace are: beside this program, wherever its tree has been moved. */
#ifndef NT_CLI_INSTALLATION_H
#define NT_CLI_INSTALLATION_H

#include "base/error.h"

#define NT_LIBRARY_NAME "libnumatrace.so"

/** The directory that holds bin/ and lib/, to release with nt_free(). NULL if the library is not in it. */
char *nt_installation_prefix(struct nt_error *error);

/** A path of the library that LD_PRELOAD can hold, to release with nt_free(). NULL on failure. */
char *nt_installation_preload_path(struct nt_error *error);

/** The MPI libraries that share an ABI, and so a module. */
struct nt_mpi_family {
    const char *name;
    const char *module;     /**< As in lib/numatrace/mpi-MODULE.so. */
    const char *symbol;     /**< By which pmpi/front/identity.c tells the ABI. */
    const char *banners[2]; /**< In what its launcher prints for --version. */
};

extern const struct nt_mpi_family nt_mpi_families[2];

bool nt_installation_has_module(const char *prefix, const struct nt_mpi_family *family);

#endif
