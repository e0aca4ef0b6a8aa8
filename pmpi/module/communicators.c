#include "module/communicators.h"

#include "base/hash.h"
#include "base/map.h"
#include "module/collectives.h"
#include "module/members.h"

/** Keeps apart the identities that come about in different ways. */
enum lineage {
    LINEAGE_WORLD = 1,
    LINEAGE_SELF,
    LINEAGE_ASSEMBLED,
    LINEAGE_ADOPTED,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct nt_map by_handle;      /* To a struct nt_communicator. */
static struct nt_map children;       /* From an origin to the number of things that came from it. */
static struct nt_map adopted_groups; /* From an identity to the runtime's id. */
static struct nt_communicator world; /* Constant after the start, so it needs no lock. */
static struct nt_communicator self;

static uint64_t next_from(uint64_t origin)
{
    nt_mpi_lock(&lock);
    uint64_t *count = nt_map_insert(&children, origin);
    const uint64_t earlier = count ? (*count)++ : 0;
    nt_mpi_unlock(&lock);
    if (!count)
        nt_runtime.transfer_missed();
    return nt_hash_add(origin, earlier);
}

uint64_t nt_communicator_next_child(const struct nt_communicator *parent)
{
    return next_from(parent->identity);
}

static struct nt_communicator outline(const struct nt_members *members, uint64_t origin)
{
    return (struct nt_communicator){.identity = nt_hash_add(origin, members->hash),
                                    .rank = members->own_rank,
                                    .size = members->local.count,
                                    .remote_size = members->remote.count};
}

static struct nt_communicator define(const struct nt_members *members, uint64_t origin, const char *name,
                                     uint32_t parent)
{
    struct nt_communicator comm = outline(members, origin);
    comm.group = nt_runtime.define_group(&(struct nt_group_definition){
        .kind = comm.remote_size > 0 ? NT_GROUP_INTER_COMMUNICATOR : NT_GROUP_COMMUNICATOR,
        .identity = comm.identity,
        .name = name,
        .parent = parent,
        .members = members->local.ranks,
        .member_count = (uint32_t)comm.size,
        .remote_members = members->remote.ranks,
        .remote_member_count = (uint32_t)comm.remote_size});
    return comm;
}

static bool read_members(MPI_Comm handle, struct nt_members *members)
{
    if (nt_members_read(handle, members))
        return true;
    nt_members_free(members);
    nt_runtime.transfer_missed();
    return false;
}

static void remember(MPI_Comm handle, struct nt_communicator comm)
{
    nt_mpi_lock(&lock);
    uint64_t *slot = nt_map_insert(&by_handle, NT_KEY(handle));
    if (slot && !*slot)
        *slot = (uintptr_t)nt_alloc(1, sizeof comm);
    const bool has_room = slot && *slot;
    if (has_room)
        *(struct nt_communicator *)*slot = comm;
    else
        nt_map_remove(&by_handle, NT_KEY(handle));
    nt_mpi_unlock(&lock);
    if (!has_room)
        nt_runtime.transfer_missed();
}

/** All zeros if it is not known. */
static struct nt_communicator recall(MPI_Comm handle, bool and_forget)
{
    struct nt_communicator comm = {0};
    nt_mpi_lock(&lock);
    const uint64_t *slot = nt_map_find(&by_handle, NT_KEY(handle));
    if (slot)
        comm = *(const struct nt_communicator *)*slot;
    if (slot && and_forget) {
        nt_free((void *)*slot);
        nt_map_remove(&by_handle, NT_KEY(handle));
    }
    nt_mpi_unlock(&lock);
    return comm;
}

/* Ranks may first use such communicators in any order, so those with the same members must count as one. */
NT_COLD static struct nt_communicator adopt(MPI_Comm handle)
{
    struct nt_members members;
    if (!read_members(handle, &members))
        return (struct nt_communicator){0};
    struct nt_communicator comm = outline(&members, LINEAGE_ADOPTED);
    comm.adopted = true;
    nt_mpi_lock(&lock);
    uint64_t *group = nt_map_insert(&adopted_groups, comm.identity);
    if (group && !*group)
        *group = define(&members, LINEAGE_ADOPTED, "unknown origin", 0).group;
    comm.group = group ? (uint32_t)*group : 0;
    nt_mpi_unlock(&lock);
    nt_members_free(&members);
    remember(handle, comm);
    return comm;
}

struct nt_communicator nt_communicator_of(MPI_Comm comm)
{
    if (comm == nt_mpi.comm_world)
        return world;
    if (comm == nt_mpi.comm_self)
        return self;
    const struct nt_communicator known = recall(comm, false);
    return NT_LIKELY(known.size > 0) ? known : adopt(comm);
}

void nt_communicators_start(void)
{
    struct nt_members members;
    if (!read_members(nt_mpi.comm_world, &members))
        return;
    world = define(&members, LINEAGE_WORLD, "MPI_COMM_WORLD", 0);
    nt_members_free(&members);
    self = (struct nt_communicator){.identity = nt_hash_add(LINEAGE_SELF, (uint64_t)world.rank), .size = 1};
    self.group = nt_runtime.define_group(&(struct nt_group_definition){
        .kind = NT_GROUP_SELF, .identity = self.identity, .name = "MPI_COMM_SELF"});
}

/* The call is collective over the parent, so even a rank that gets no communicator counts it. */
void nt_observe_derived_comm(struct nt_mpi_call *call)
{
    const struct nt_communicator parent = nt_communicator_of(nt_arg_comm(call));
    const uint64_t origin = nt_communicator_next_child(&parent);
    nt_record_handle_collective(call, NT_COLLECTIVE_CREATE_HANDLE, parent.group);
    MPI_Comm made = *nt_arg_new_comm(call);
    /* What MPI_Comm_idup makes cannot be asked yet, but it has its parent's members. */
    struct nt_members members;
    if (made == nt_mpi.comm_null || !read_members(NT_HAS(call, request) ? nt_arg_comm(call) : made, &members))
        return;
    remember(made, define(&members, origin, call->type->region.name, parent.group));
    nt_members_free(&members);
}

/* Only the new members take part, so the count is kept for each set of members. */
void nt_observe_assembled_comm(struct nt_mpi_call *call)
{
    MPI_Comm made = *nt_arg_new_comm(call);
    struct nt_members members;
    if (made == nt_mpi.comm_null || !read_members(made, &members))
        return;
    const struct nt_communicator parent =
        NT_HAS(call, comm) ? nt_communicator_of(nt_arg_comm(call)) : (struct nt_communicator){0};
    const uint64_t facts[] = {LINEAGE_ASSEMBLED, parent.identity, (uint64_t)nt_arg_tag(call), members.hash};
    const uint64_t origin = next_from(nt_hash_bytes(facts, sizeof facts));
    const struct nt_communicator comm = define(&members, origin, call->type->region.name, parent.group);
    nt_members_free(&members);
    remember(made, comm);
    nt_record_handle_collective(call, NT_COLLECTIVE_CREATE_HANDLE, comm.group);
}

void nt_communicator_forget(const struct nt_mpi_call *call)
{
    if (nt_arg_old_comm(call))
        recall(*nt_arg_old_comm(call), true);
}

/* It is forgotten first: once it is freed, another thread may get the same handle. */
int nt_perform_comm_free(struct nt_mpi_call *call)
{
    if (!nt_arg_old_comm(call))
        return nt_mpi_forward(call);
    MPI_Comm handle = *nt_arg_old_comm(call);
    const struct nt_communicator comm = recall(handle, true);
    const int result = nt_mpi_forward(call);
    if (comm.size == 0 || comm.adopted)
        return result;
    if (result != MPI_SUCCESS) {
        remember(handle, comm);
        return result;
    }
    nt_mpi_lock(&lock);
    nt_map_remove(&children, comm.identity);
    nt_mpi_unlock(&lock);
    nt_record_handle_collective(call, NT_COLLECTIVE_DESTROY_HANDLE, comm.group);
    return result;
}
