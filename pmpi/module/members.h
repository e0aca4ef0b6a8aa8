/** Who is in a communicator, as ranks of MPI_COMM_WORLD. */
#ifndef NT_PMPI_MODULE_MEMBERS_H
#define NT_PMPI_MODULE_MEMBERS_H

#include "module/library.h"

struct nt_rank_list {
    int32_t *ranks; /**< -1 for a process of another job. */
    int count;
};

struct nt_members {
    struct nt_rank_list local;
    struct nt_rank_list remote; /**< Empty, except for an inter-communicator. */
    int own_rank;
    uint64_t hash; /**< The same on both sides of an inter-communicator. */
};

/** False when memory runs out. Call nt_members_free() either way. */
bool nt_members_read(MPI_Comm comm, struct nt_members *members);
void nt_members_free(struct nt_members *members);

#endif
