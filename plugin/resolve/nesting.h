/**
 * Follows the regions and teams of every slot, and writes them well nested.
 *
 * Events of all threads come in time order. Each names the depth at which its thread stood, so a join can
 * close the workers' regions at its own time, and their late ends then find nothing to close.
 */
#ifndef NT_RESOLVE_NESTING_H
#define NT_RESOLVE_NESTING_H

#include "resolve/slots.h"

/** A zeroed state, given its slots, is empty. */
struct nt_nesting {
    struct nt_slots *slots;
    struct nt_map forkers; /**< From a running team to the slot that forked it. */
    uint32_t idle_context;
    bool muted; /**< For the owner to set: what begins now is only summarised. */
};

/** Where and when an event happened. */
struct nt_moment {
    uint32_t slot;
    uint32_t depth; /**< From 1. */
    uint64_t time;
};

/** A region, before it has an id. */
struct nt_construct {
    enum nt_role role;
    uint32_t name;  /**< A string of the journal. */
    uint32_t frame; /**< An implicit barrier takes that of its parallel region instead. */
};

void nt_nesting_free(struct nt_nesting *nesting);

uint32_t nt_nesting_region(struct nt_nesting *nesting, const struct nt_construct *construct);

void nt_nesting_enter(struct nt_nesting *nesting, const struct nt_moment *at, struct nt_construct construct);
void nt_nesting_fork(struct nt_nesting *nesting, const struct nt_moment *at, struct nt_construct construct,
                     uint64_t team, uint32_t requested);
void nt_nesting_begin_team(struct nt_nesting *nesting, const struct nt_moment *at, uint64_t team,
                           uint32_t index, uint32_t size);

/** Closes all that the slot has open at the moment's depth or deeper. */
void nt_nesting_leave(struct nt_nesting *nesting, const struct nt_moment *at);

void nt_nesting_transfer(struct nt_nesting *nesting, const struct nt_moment *at,
                         const struct nt_transfer *transfer);

/** The context in which @p slot stands now. */
uint32_t nt_nesting_context(struct nt_nesting *nesting, uint32_t slot);

/** Whether a thread whose recorded regions put it in @p outer may, by further regions, be in @p context. */
bool nt_nesting_lies_within(const struct nt_nesting *nesting, uint32_t context, uint32_t outer);

/** Whether @p slot is in an OpenMP barrier or task wait. */
bool nt_nesting_is_waiting(const struct nt_nesting *nesting, uint32_t slot);

/** The context of a task that @p slot runs where it stands. */
uint32_t nt_nesting_task_context(struct nt_nesting *nesting, uint32_t slot);

#endif
