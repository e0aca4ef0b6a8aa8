#include "merge/transfers.h"

#include "archive/writer.h"
#include "base/hash.h"

bool nt_group_define(struct nt_summary *summary, const struct nt_record *record, nt_string name)
{
    const struct nt_group_record *given = &record->group;
    struct nt_group group = {.identity = given->identity,
                             .kind = given->kind,
                             .name = name,
                             .parent = given->parent,
                             .first_run = (uint32_t)summary->member_runs.count};
    for (size_t i = 0; i < (size_t)given->runs + given->remote_runs; i++) {
        struct nt_rank_run run;
        memcpy(&run, (const char *)record->tail + i * sizeof run, sizeof run);
        const uint32_t start = group.size + group.remote_size;
        if (run.count >= NT_ARCHIVE_LONGEST_LIST - start)
            return false;
        NT_VEC_APPEND(&summary->member_runs, (struct nt_member_run){start, run.first, run.stride});
        *(i < given->runs ? &group.size : &group.remote_size) += run.count;
        group.runs++;
    }
    NT_VEC_APPEND(&summary->groups, group);
    return true;
}

/** How many peers a member can name. */
static uint32_t peer_count(const struct nt_group *group)
{
    switch (group->kind) {
    case NT_GROUP_COMMUNICATOR:
        return group->size;
    case NT_GROUP_SELF:
        return 1;
    case NT_GROUP_INTER_COMMUNICATOR:
        return group->size > 0 ? group->remote_size : 0;
    default:
        return 0;
    }
}

bool nt_group_is_communicator(const struct nt_group *group)
{
    return peer_count(group) > 0;
}

int32_t nt_group_member(const struct nt_summary *summary, const struct nt_group *group, uint32_t position)
{
    if (group->kind == NT_GROUP_SELF)
        return summary->facts.rank;
    size_t low = group->first_run;
    size_t high = low + group->runs;
    if (low == high || high > summary->member_runs.count)
        return -1;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(summary->member_runs.items[middle].start <= position ? &low : &high) = middle;
    }
    const struct nt_member_run *run = &summary->member_runs.items[low];
    const int64_t rank = run->first + (int64_t)run->stride * (position - run->start);
    return rank >= 0 && rank <= INT32_MAX ? (int32_t)rank : -1;
}

uint32_t nt_group_archive_position(const struct nt_summary *summary, const struct nt_group *group,
                                   uint32_t position)
{
    if (group->kind != NT_GROUP_INTER_COMMUNICATOR ||
        (uint32_t)nt_group_member(summary, group, 0) <=
            (uint32_t)nt_group_member(summary, group, group->size))
        return position;
    return position < group->size ? group->remote_size + position : position - group->size;
}

static bool has_peer(const struct nt_group *group, int32_t peer)
{
    return peer >= 0 && (uint32_t)peer < peer_count(group);
}

static bool admit_collective(const struct nt_summary *summary, struct nt_transfer *transfer)
{
    const struct nt_group *groups = summary->groups.items;
    if (groups[transfer->group].kind == NT_GROUP_WINDOW)
        transfer->group = groups[transfer->group].parent;
    if (!nt_group_is_communicator(&groups[transfer->group]))
        transfer->group = 0;
    const struct nt_group *group = &groups[transfer->group];
    const bool is_root = group->kind == NT_GROUP_INTER_COMMUNICATOR && transfer->peer == NT_PEER_SELF;
    if (!is_root && !has_peer(group, transfer->peer))
        transfer->peer = NT_PEER_NONE;
    return transfer->operation <= NT_COLLECTIVE_DESTROY_HANDLE;
}

bool nt_transfer_admit(const struct nt_summary *summary, struct nt_transfer *transfer)
{
    const struct nt_group *group = &summary->groups.items[transfer->group];
    switch (transfer->kind) {
    case NT_TRANSFER_SEND:
    case NT_TRANSFER_RECEIVE:
    case NT_TRANSFER_SEND_START:
    case NT_TRANSFER_RECEIVE_COMPLETE:
        return has_peer(group, transfer->peer);
    case NT_TRANSFER_SEND_COMPLETE:
    case NT_TRANSFER_RECEIVE_START:
    case NT_TRANSFER_CANCELLED:
    case NT_TRANSFER_COLLECTIVE_BEGIN:
    case NT_TRANSFER_COLLECTIVE_START:
        return true;
    case NT_TRANSFER_COLLECTIVE_END:
    case NT_TRANSFER_COLLECTIVE_COMPLETE:
        return admit_collective(summary, transfer);
    case NT_TRANSFER_WINDOW_CREATE:
    case NT_TRANSFER_WINDOW_DESTROY:
        return group->kind == NT_GROUP_WINDOW;
    case NT_TRANSFER_PUT:
    case NT_TRANSFER_GET:
    case NT_TRANSFER_ACCUMULATE:
        return group->kind == NT_GROUP_WINDOW &&
               has_peer(&summary->groups.items[group->parent], transfer->peer);
    default:
        return false;
    }
}

int32_t nt_transfer_archive_peer(const struct nt_summary *summary, const struct nt_transfer *transfer)
{
    const struct nt_group *group = &summary->groups.items[transfer->group];
    if (group->kind != NT_GROUP_INTER_COMMUNICATOR)
        return transfer->peer;
    if (has_peer(group, transfer->peer))
        return (int32_t)nt_group_archive_position(summary, group, group->size + (uint32_t)transfer->peer);
    for (uint32_t own = 0; transfer->peer == NT_PEER_SELF && own < group->size; own++)
        if (nt_group_member(summary, group, own) == summary->facts.rank)
            return (int32_t)nt_group_archive_position(summary, group, own);
    return NT_PEER_NONE;
}

bool nt_transfer_message_end(const struct nt_summary *summary, const struct nt_transfer *transfer,
                             struct nt_message_end *end)
{
    end->is_send = transfer->kind == NT_TRANSFER_SEND || transfer->kind == NT_TRANSFER_SEND_START;
    if (!end->is_send && transfer->kind != NT_TRANSFER_RECEIVE &&
        transfer->kind != NT_TRANSFER_RECEIVE_COMPLETE)
        return false;
    const struct nt_group *group = &summary->groups.items[transfer->group];
    const uint32_t first_peer = group->kind == NT_GROUP_INTER_COMMUNICATOR ? group->size : 0;
    end->peer = nt_group_member(summary, group, first_peer + (uint32_t)transfer->peer);
    const uint32_t sender = (uint32_t)(end->is_send ? summary->facts.rank : end->peer);
    const uint32_t receiver = (uint32_t)(end->is_send ? end->peer : summary->facts.rank);
    end->channel =
        nt_hash_add(nt_hash_add(group->identity, (uint64_t)sender << 32 | receiver), (uint32_t)transfer->tag);
    return true;
}
