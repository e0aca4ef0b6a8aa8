/**
 * The communicators of this process, each with an identity that all its members arrive at without a message:
 * a hash of where it comes from, of how many came from there before, and of its members.
 */
#ifndef NT_PMPI_MODULE_COMMUNICATORS_H
#define NT_PMPI_MODULE_COMMUNICATORS_H

#include "module/handlers.h"

/** All zeros if memory ran out. */
struct nt_communicator {
    uint64_t identity;
    uint32_t group; /**< The runtime's id. */
    int rank;
    int size;
    int remote_size; /**< 0, except for an inter-communicator. */
    bool adopted;    /**< Its making was not seen. */
};

void nt_communicators_start(void);

/** @p comm must be valid. */
struct nt_communicator nt_communicator_of(MPI_Comm comm);

/** A value for the next thing that all members of @p parent make together. Each of them must ask. */
uint64_t nt_communicator_next_child(const struct nt_communicator *parent);

/** For a call that frees a communicator and is not traced. */
void nt_communicator_forget(const struct nt_mpi_call *call);

#endif
