#include "merge/communicators.h"

#include "merge/transfers.h"

/** The size keeps every peer valid even if two jobs' identities should meet. */
struct key {
    uint64_t identity;
    uint32_t kind;
    uint32_t size;
};

struct unifier {
    struct nt_communicators *all;
    struct nt_catalog *catalog;
    const struct nt_summary *summary;
    struct nt_archive_process *process;
};

/** Sets @p id, and gives the communicator if it is new, for the caller to fill in. */
static struct nt_communicator *find_or_add(struct nt_communicators *all, struct key key, uint32_t *id)
{
    bool added;
    *id = nt_interner_add(&all->communicator_keys, &key, sizeof key, &added) - 1;
    if (!added)
        return NULL;
    struct nt_communicator *communicator = NT_VEC_PUSH(&all->job.communicators);
    communicator->kind = (enum nt_communicator_kind)key.kind;
    return communicator;
}

static nt_string group_name(const struct unifier *unifier, const struct nt_group *group)
{
    return nt_catalog_intern(unifier->catalog, nt_catalog_text(&unifier->summary->catalog, group->name));
}

/** Stands for any communicator whose members were not recorded. */
static uint32_t unknown_communicator(const struct unifier *unifier)
{
    uint32_t id;
    struct nt_communicator *fresh =
        find_or_add(unifier->all, (struct key){.kind = NT_COMMUNICATOR_SELF}, &id);
    if (fresh)
        fresh->name = nt_catalog_intern(unifier->catalog, "unknown communicator");
    return id;
}

static uint32_t member_list(const struct unifier *unifier, const struct nt_group *group)
{
    const uint32_t count = group->size + group->remote_size;
    struct nt_communication *job = &unifier->all->job;
    uint32_t *ranks = nt_alloc(count, sizeof *ranks);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t rank = (uint32_t)nt_group_member(unifier->summary, group, i);
        ranks[nt_group_archive_position(unifier->summary, group, i)] = NT_MIN(rank, job->ranks);
        job->has_outsiders |= rank >= job->ranks;
    }
    const uint32_t list = nt_interner_add(&job->member_lists, ranks, count * sizeof *ranks, NULL);
    nt_free(ranks);
    return list;
}

static uint32_t add_communicator(const struct unifier *unifier, const struct nt_group *group)
{
    struct key key = {group->identity, NT_COMMUNICATOR_RANKS, group->size + group->remote_size};
    if (group->kind == NT_GROUP_SELF)
        key = (struct key){.kind = NT_COMMUNICATOR_SELF, .size = 1};
    uint32_t id;
    struct nt_communicator *fresh = find_or_add(unifier->all, key, &id);
    if (!fresh)
        return id;
    fresh->name = group_name(unifier, group);
    if (group->kind != NT_GROUP_SELF)
        fresh->members = member_list(unifier, group);
    if (nt_group_is_communicator(&unifier->summary->groups.items[group->parent]))
        fresh->parent = unifier->process->communicators.items[group->parent] + 1;
    return id;
}

static uint32_t add_window(const struct unifier *unifier, const struct nt_group *group)
{
    const uint32_t communicator = nt_group_is_communicator(&unifier->summary->groups.items[group->parent])
                                      ? unifier->process->communicators.items[group->parent]
                                      : unknown_communicator(unifier);
    const uint64_t key[] = {group->identity, communicator};
    bool added;
    const uint32_t id = nt_interner_add(&unifier->all->window_keys, key, sizeof key, &added) - 1;
    if (added)
        NT_VEC_APPEND(&unifier->all->job.windows,
                      (struct nt_window){group_name(unifier, group), communicator});
    return id;
}

static void add_teams(const struct unifier *unifier, uint32_t first_thread)
{
    const struct nt_team_member *members = unifier->summary->team_members.items;
    const size_t count = unifier->summary->team_members.count;
    nt_id_map threads = {0};
    for (size_t i = 0; i < count; i++) {
        NT_VEC_APPEND(&threads, first_thread + members[i].thread);
        if (i + 1 < count && members[i + 1].team == members[i].team)
            continue;
        const uint32_t list = nt_interner_add(&unifier->all->job.member_lists, threads.items,
                                              threads.count * sizeof *threads.items, NULL);
        struct nt_communicator *fresh =
            find_or_add(unifier->all, (struct key){.identity = list, .kind = NT_COMMUNICATOR_TEAM},
                        NT_VEC_PUSH(&unifier->process->communicators));
        if (fresh) {
            fresh->name = nt_catalog_intern(unifier->catalog, "OpenMP team");
            fresh->members = list;
        }
        threads.count = 0;
    }
    NT_VEC_FREE(&threads);
}

void nt_communicators_add(struct nt_communicators *all, struct nt_catalog *catalog,
                          const struct nt_summary *summary, uint32_t first_thread,
                          struct nt_archive_process *process)
{
    const struct unifier unifier = {all, catalog, summary, process};
    NT_VEC_EXTEND(&process->communicators, summary->groups.count);
    if (summary->facts.transfers_missed)
        process->communicators.items[0] = unknown_communicator(&unifier);
    for (size_t id = 1; id < summary->groups.count; id++) {
        const struct nt_group *group = &summary->groups.items[id];
        if (nt_group_is_communicator(group)) {
            process->communicators.items[id] = add_communicator(&unifier, group);
        } else if (group->kind == NT_GROUP_WINDOW) {
            NT_VEC_EXTEND(&process->windows, id + 1 - process->windows.count);
            process->windows.items[id] = add_window(&unifier, group);
        }
    }
    add_teams(&unifier, first_thread);
}

void nt_communicators_free(struct nt_communicators *all)
{
    nt_communication_free(&all->job);
    nt_interner_free(&all->communicator_keys);
    nt_interner_free(&all->window_keys);
}
