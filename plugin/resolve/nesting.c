#include "resolve/nesting.h"

#include <string.h>

enum level_kind {
    REGION,
    FORK,
    TEAM_MEMBER
};

struct nt_level_of_nesting {
    enum level_kind kind;
    uint32_t depth;
    uint32_t region;
    uint32_t context;
    uint32_t parallel_frame; /* Of the innermost parallel region. */
    bool waiting;
    bool written; /* Otherwise it is only summarised. */
    uint64_t start;
    uint64_t team;
};

static struct nt_slot *slot_at(const struct nt_nesting *nesting, uint32_t slot)
{
    return &nesting->slots->all.items[slot];
}

static struct nt_level_of_nesting *innermost(const struct nt_slot *slot)
{
    return slot->levels.count > 0 ? &slot->levels.items[slot->levels.count - 1] : NULL;
}

static const struct nt_level_of_nesting *find_team(const struct nt_slot *slot, enum level_kind kind,
                                                   uint64_t team)
{
    for (size_t i = slot->levels.count; i-- > 0;)
        if (slot->levels.items[i].kind == kind && slot->levels.items[i].team == team)
            return &slot->levels.items[i];
    return NULL;
}

uint32_t nt_nesting_region(struct nt_nesting *nesting, const struct nt_construct *construct)
{
    const struct nt_region_record record = {
        .role = construct->role, .name = construct->name, .frame = construct->frame};
    return NT_RECORDER_DEFINE(nesting->slots->recorder, NT_RECORD_REGION, &record);
}

static uint32_t define_context(struct nt_nesting *nesting, uint32_t region, uint32_t parent)
{
    const struct nt_context_record record = {.region = region, .parent = parent};
    return NT_RECORDER_DEFINE(nesting->slots->recorder, NT_RECORD_CONTEXT, &record);
}

/** Recursion reuses the outer context, or paths would multiply without end. */
static uint32_t context_within(struct nt_nesting *nesting, const struct nt_slot *slot, uint32_t region)
{
    NT_VEC_EACH (level, &slot->levels)
        if (level->region == region && level->kind != FORK)
            return level->context;
    return define_context(nesting, region, slot->levels.count > 0 ? innermost(slot)->context : 0);
}

static void write_timed(struct nt_nesting *nesting, enum nt_record_tag tag, uint32_t slot, uint64_t time)
{
    NT_RECORDER_WRITE(nesting->slots->recorder, tag, slot, &(struct nt_timed_record){.time = time});
}

static void write_enter(struct nt_nesting *nesting, uint32_t slot, const struct nt_level_of_nesting *level)
{
    const struct nt_enter_record record = {.time = level->start, .region = level->region};
    NT_RECORDER_WRITE(nesting->slots->recorder, NT_RECORD_ENTER, slot, &record);
}

static void close_innermost(struct nt_nesting *nesting, uint32_t index, uint64_t time)
{
    struct nt_slot *slot = slot_at(nesting, index);
    const struct nt_level_of_nesting level = slot->levels.items[--slot->levels.count];
    time = nt_slot_advance(slot, time);
    if (level.kind == FORK) {
        nt_map_remove(&nesting->forkers, level.team);
        if (level.written)
            write_timed(nesting, NT_RECORD_JOIN, index, time);
    } else if (level.written) {
        write_timed(nesting, NT_RECORD_LEAVE, index, time);
        if (level.kind == TEAM_MEMBER)
            write_timed(nesting, NT_RECORD_TEAM_END, index, time);
    } else {
        nt_slots_add_summary(nesting->slots, index, level.region, 1, time - level.start);
        nesting->slots->recorder->tallies[NT_TALLY_SUMMARISED_CALLS]++;
    }
}

static void release_workers(struct nt_nesting *nesting, uint64_t team, uint64_t time)
{
    for (uint32_t index = 0; index < nesting->slots->all.count; index++)
        while (find_team(slot_at(nesting, index), TEAM_MEMBER, team))
            close_innermost(nesting, index, time);
}

void nt_nesting_leave(struct nt_nesting *nesting, const struct nt_moment *at)
{
    const struct nt_slot *slot = slot_at(nesting, at->slot);
    for (const struct nt_level_of_nesting *level; (level = innermost(slot)) && level->depth >= at->depth;) {
        if (level->kind == FORK)
            release_workers(nesting, level->team, at->time);
        close_innermost(nesting, at->slot, at->time);
    }
}

/** A new innermost level, in the context of the last. NULL when memory runs out. */
static struct nt_level_of_nesting *open_level(struct nt_nesting *nesting, const struct nt_moment *at,
                                              enum level_kind kind)
{
    nt_nesting_leave(nesting, at);
    struct nt_slot *slot = slot_at(nesting, at->slot);
    struct nt_level_of_nesting level = {
        .kind = kind, .depth = at->depth, .start = nt_slot_advance(slot, at->time)};
    level.written = !nesting->muted && nt_budget_allows_calls(&nesting->slots->recorder->budget);
    if (slot->levels.count > 0) {
        level.context = innermost(slot)->context;
        level.parallel_frame = innermost(slot)->parallel_frame;
    }
    return NT_VEC_APPEND(&slot->levels, level) ? innermost(slot) : NULL;
}

void nt_nesting_enter(struct nt_nesting *nesting, const struct nt_moment *at, struct nt_construct construct)
{
    struct nt_level_of_nesting *level = open_level(nesting, at, REGION);
    if (!level)
        return;
    if (construct.role == NT_ROLE_OMP_IMPLICIT_BARRIER)
        construct.frame = level->parallel_frame;
    const uint32_t region = nt_nesting_region(nesting, &construct);
    level->context = context_within(nesting, slot_at(nesting, at->slot), region);
    level->region = region;
    level->waiting = nt_role_is_openmp_wait(construct.role);
    if (level->written)
        write_enter(nesting, at->slot, level);
    else
        nt_slots_mark_gap(nesting->slots, level->start);
}

void nt_nesting_fork(struct nt_nesting *nesting, const struct nt_moment *at, struct nt_construct construct,
                     uint64_t team, uint32_t requested)
{
    struct nt_level_of_nesting *level = open_level(nesting, at, FORK);
    if (!level)
        return;
    level->team = team;
    level->region = nt_nesting_region(nesting, &construct);
    level->parallel_frame = construct.frame;
    uint64_t *forker = nt_map_insert(&nesting->forkers, team);
    if (forker)
        *forker = at->slot;
    const struct nt_team_record record = {.time = level->start, .team = team, .size = requested};
    if (level->written)
        NT_RECORDER_WRITE(nesting->slots->recorder, NT_RECORD_FORK, at->slot, &record);
    else
        nt_slots_mark_gap(nesting->slots, level->start);
}

void nt_nesting_begin_team(struct nt_nesting *nesting, const struct nt_moment *at, uint64_t team,
                           uint32_t index, uint32_t size)
{
    const uint64_t *forker = nt_map_find(&nesting->forkers, team);
    const struct nt_slot *primary = forker ? slot_at(nesting, (uint32_t)*forker) : NULL;
    const struct nt_level_of_nesting *found = primary ? find_team(primary, FORK, team) : NULL;
    if (!found)
        return;
    const struct nt_level_of_nesting fork = *found;
    const uint32_t context = context_within(nesting, primary, fork.region);
    struct nt_level_of_nesting *level = open_level(nesting, at, TEAM_MEMBER);
    if (!level)
        return;
    level->team = team;
    level->region = fork.region;
    level->context = context;
    level->parallel_frame = fork.parallel_frame;
    level->written = fork.written;

    struct nt_slot *slot = slot_at(nesting, at->slot);
    if (slot->facts.kind == NT_THREAD_OTHER && index > 0) {
        slot->facts.kind = NT_THREAD_OPENMP;
        slot->facts.team_index = index;
        NT_RECORDER_WRITE(nesting->slots->recorder, NT_RECORD_THREAD, at->slot, &slot->facts);
    }
    if (level->written) {
        const struct nt_team_record record = {
            .time = level->start, .team = team, .index = index, .size = size};
        NT_RECORDER_WRITE(nesting->slots->recorder, NT_RECORD_TEAM_BEGIN, at->slot, &record);
        write_enter(nesting, at->slot, level);
    }
}

void nt_nesting_transfer(struct nt_nesting *nesting, const struct nt_moment *at,
                         const struct nt_transfer *transfer)
{
    struct nt_slot *slot = slot_at(nesting, at->slot);
    if (slot->levels.count == 0 || !innermost(slot)->written)
        return;
    const struct nt_transfer_record record = {.time = nt_slot_advance(slot, at->time), .transfer = *transfer};
    NT_RECORDER_WRITE(nesting->slots->recorder, NT_RECORD_TRANSFER, at->slot, &record);
}

uint32_t nt_nesting_context(struct nt_nesting *nesting, uint32_t slot)
{
    const struct nt_slot *row = slot_at(nesting, slot);
    if (row->levels.count > 0)
        return innermost(row)->context;
    if (row->facts.kind != NT_THREAD_OPENMP)
        return 0;
    if (!nesting->idle_context) {
        const struct nt_construct idle = {NT_ROLE_OMP_IDLE,
                                          nt_recorder_string(nesting->slots->recorder, "idle"), 0};
        nesting->idle_context = define_context(nesting, nt_nesting_region(nesting, &idle), 0);
    }
    return nesting->idle_context;
}

bool nt_nesting_lies_within(const struct nt_nesting *nesting, uint32_t context, uint32_t outer)
{
    if (outer != 0 && outer == nesting->idle_context)
        return context != 0;
    /* A context is defined after its parent. */
    while (context > outer) {
        const struct nt_interned body =
            nt_recorder_definition(nesting->slots->recorder, NT_RECORD_CONTEXT, context);
        struct nt_context_record record = {0};
        if (body.size > 0)
            memcpy((char *)&record + sizeof record.header, body.bytes, body.size);
        context = record.parent;
    }
    return context == outer;
}

bool nt_nesting_is_waiting(const struct nt_nesting *nesting, uint32_t slot)
{
    const struct nt_level_of_nesting *level = innermost(slot_at(nesting, slot));
    return level && level->waiting;
}

uint32_t nt_nesting_task_context(struct nt_nesting *nesting, uint32_t slot)
{
    const struct nt_construct task = {NT_ROLE_OMP_TASK, nt_recorder_string(nesting->slots->recorder, "task"),
                                      0};
    return context_within(nesting, slot_at(nesting, slot), nt_nesting_region(nesting, &task));
}

void nt_nesting_free(struct nt_nesting *nesting)
{
    nt_map_free(&nesting->forkers);
}
