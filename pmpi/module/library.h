/** The module's two neighbours: the program's MPI and the runtime. */
#ifndef NT_PMPI_MODULE_LIBRARY_H
#define NT_PMPI_MODULE_LIBRARY_H

#include "module.h"

#include <mpi.h>
#include <pthread.h>

/* All local: none of these communicates, except that Iprobe lets MPI make progress. */
#define NT_MPI_FUNCTIONS(X)  \
    X(Comm_create_keyval)    \
    X(Comm_free_keyval)      \
    X(Comm_group)            \
    X(Comm_rank)             \
    X(Comm_remote_group)     \
    X(Comm_set_attr)         \
    X(Comm_size)             \
    X(Comm_test_inter)       \
    X(Error_class)           \
    X(Get_elements_x)        \
    X(Group_free)            \
    X(Group_size)            \
    X(Group_translate_ranks) \
    X(Initialized)           \
    X(Iprobe)                \
    X(Query_thread)          \
    X(Test_cancelled)        \
    X(Type_size_x)           \
    X(Win_shared_query)

struct nt_mpi_library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define NT_MEMBER(name) __typeof__(PMPI_##name) *name;
    NT_MPI_FUNCTIONS(NT_MEMBER)
#undef NT_MEMBER
    /* Use these in place of mpi.h's names, which in Open MPI would need a link to the library. */
    MPI_Comm comm_world;
    MPI_Comm comm_self;
    MPI_Comm comm_null;
    MPI_Request request_null;
    MPI_Datatype byte;
    MPI_Op no_op;
    bool concurrent; /**< MPI_THREAD_MULTIPLE */
};

extern struct nt_mpi_library nt_mpi;
extern struct nt_mpi_runtime nt_runtime;

const char *nt_mpi_bind(const struct nt_mpi_runtime *runtime, const struct nt_mpi_symbols *symbols);

/** A handle, be it a pointer or an int, as the key of a map. */
#define NT_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/** At lower thread levels the program itself keeps its calls apart. Never call MPI with a lock held. */
static inline void nt_mpi_lock(pthread_mutex_t *lock)
{
    if (nt_mpi.concurrent)
        pthread_mutex_lock(lock);
}

static inline void nt_mpi_unlock(pthread_mutex_t *lock)
{
    if (nt_mpi.concurrent)
        pthread_mutex_unlock(lock);
}

static inline int nt_mpi_error_class(int code)
{
    int class = MPI_ERR_UNKNOWN;
    nt_mpi.Error_class(code, &class);
    return class;
}

/** Does not look at @p type if there are no elements: then it need not be valid. */
static inline uint64_t nt_mpi_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0)
        nt_mpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

#endif
