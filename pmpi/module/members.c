#include "module/members.h"

#include "base/hash.h"

static void translate(MPI_Group group, const int *own_ranks, struct nt_rank_list *list)
{
    MPI_Group world;
    nt_mpi.Comm_group(nt_mpi.comm_world, &world);
    /* Open MPI takes quadratic time to translate, but lets the duplicates of a communicator share a group. */
    if (group == world)
        memcpy(list->ranks, own_ranks, (size_t)list->count * sizeof *own_ranks);
    else
        nt_mpi.Group_translate_ranks(group, list->count, own_ranks, world, list->ranks);
    nt_mpi.Group_free(&world);
    for (int i = 0; i < list->count; i++) {
        if (list->ranks[i] != MPI_UNDEFINED)
            continue;
        list->ranks[i] = -1;
        nt_runtime.transfer_missed(); /* The other end of its messages is not in this trace. */
    }
}

static bool read_list(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group *), struct nt_rank_list *list)
{
    MPI_Group group;
    if (get_group(comm, &group) != MPI_SUCCESS)
        return false;
    nt_mpi.Group_size(group, &list->count);
    list->ranks = nt_alloc((size_t)list->count, sizeof *list->ranks);
    int *own_ranks = nt_alloc((size_t)list->count, sizeof *own_ranks);
    const bool has_room = list->ranks && own_ranks;
    if (has_room) {
        for (int i = 0; i < list->count; i++)
            own_ranks[i] = i;
        translate(group, own_ranks, list);
    }
    nt_free(own_ranks);
    nt_mpi.Group_free(&group);
    return has_room;
}

static uint64_t hash_of(const struct nt_rank_list *list)
{
    return nt_hash_bytes(list->ranks, (size_t)list->count * sizeof *list->ranks);
}

bool nt_members_read(MPI_Comm comm, struct nt_members *members)
{
    *members = (struct nt_members){0};
    int inter = false;
    nt_mpi.Comm_test_inter(comm, &inter);
    nt_mpi.Comm_rank(comm, &members->own_rank);
    if (!read_list(comm, nt_mpi.Comm_group, &members->local) ||
        (inter && !read_list(comm, nt_mpi.Comm_remote_group, &members->remote)))
        return false;
    members->hash = hash_of(&members->local) + hash_of(&members->remote);
    return true;
}

void nt_members_free(struct nt_members *members)
{
    nt_free(members->local.ranks);
    nt_free(members->remote.ranks);
}
