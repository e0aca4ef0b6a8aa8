#include "module/library.h"

struct nt_mpi_library nt_mpi;
struct nt_mpi_runtime nt_runtime;

/* A row with too few arguments would drop the program's last ones. This does not compile if there is one. */
#define ZERO(position, meaning) 0
#define NT_MPI_CALL(name, role, action, operation, large, ...) \
    _Static_assert(_Generic(PMPI_##name(NT_EACH(ZERO, __VA_ARGS__)), int : true), #name);
#if MPI_VERSION < 4
#define NT_MPI_4_CALL(...)
#endif
#include "calls.def"

static void *require(void *symbol, const char *name, const char **missing)
{
    if (!symbol)
        *missing = name;
    return symbol;
}

#ifdef OPEN_MPI
#define PREDEFINED(constant, symbol) require(symbols->variable(symbols->library, symbol), symbol, &missing)
#else
#define PREDEFINED(constant, symbol) (constant)
#endif

const char *nt_mpi_bind(const struct nt_mpi_runtime *runtime, const struct nt_mpi_symbols *symbols)
{
    const char *missing = NULL;
    nt_runtime = *runtime;
#define BIND(name) \
    nt_mpi.name = require(symbols->function(symbols->library, "PMPI_" #name), "PMPI_" #name, &missing);
    NT_MPI_FUNCTIONS(BIND)
    nt_mpi.comm_world = PREDEFINED(MPI_COMM_WORLD, "ompi_mpi_comm_world");
    nt_mpi.comm_self = PREDEFINED(MPI_COMM_SELF, "ompi_mpi_comm_self");
    nt_mpi.comm_null = PREDEFINED(MPI_COMM_NULL, "ompi_mpi_comm_null");
    nt_mpi.request_null = PREDEFINED(MPI_REQUEST_NULL, "ompi_request_null");
    nt_mpi.byte = PREDEFINED(MPI_BYTE, "ompi_mpi_byte");
    nt_mpi.no_op = PREDEFINED(MPI_NO_OP, "ompi_mpi_op_no_op");
    return missing;
}

/* base/memory.h, for the module and its copy of the containers. */

void *nt_alloc(size_t count, size_t size)
{
    return nt_runtime.alloc(count, size);
}

void *nt_resize(void *block, size_t count, size_t size)
{
    return nt_runtime.resize(block, count, size);
}

void nt_free(void *block)
{
    nt_runtime.release(block);
}
