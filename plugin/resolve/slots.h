/**
 * The *slots* of one process, which are its timeline rows: a thread holds one, and hands it on when it ends.
 * Keeps who holds each, what it has used, and which of its samples are thinned.
 */
#ifndef NT_RESOLVE_SLOTS_H
#define NT_RESOLVE_SLOTS_H

#include "resolve/recorder.h"

/** Two sums for each of some ids. */
struct nt_slot_sums {
    struct nt_map index;
    NT_VEC(struct nt_slot_sum) items;
};

struct nt_thinning {
    uint64_t to_skip;
    uint64_t weight; /**< Of the samples skipped since the last that was kept. */
};

struct nt_slot {
    bool held;
    bool changed; /**< `facts` differ from what the journal has. */
    struct nt_thread_record facts;
    uint64_t time;                             /**< Of its last timed record. */
    NT_VEC(struct nt_level_of_nesting) levels; /**< The business of nesting.h. */
    struct nt_slot_sums usage;                 /**< Faults and system time, by context. */
    struct nt_slot_sums summaries;             /**< Calls and duration, by region. */
    struct nt_thinning samples;
    struct nt_thinning touches;
};

/** A zeroed set, given its recorder, is empty. */
struct nt_slots {
    struct nt_recorder *recorder;
    NT_VEC(struct nt_slot) all;
    uint64_t random;
    bool calls_missing;
};

void nt_slots_free(struct nt_slots *slots);

/** Gives a thread the lowest free slot; the first thread must be the main one. False when memory runs out. */
bool nt_slots_take(struct nt_slots *slots, enum nt_thread_kind kind, uint32_t tid, uint32_t *slot);
void nt_slots_hand_back(struct nt_slots *slots, uint32_t slot);

void nt_slots_set_affinity(struct nt_slots *slots, uint32_t slot, const char *cpus);

/** @p time, or later if the slot's records have got further: an event can be seen late. */
static inline uint64_t nt_slot_advance(struct nt_slot *slot, uint64_t time)
{
    return slot->time = time > slot->time ? time : slot->time;
}

/** Whether to keep a sample or touch. If so, @p weight gains that of those that were thinned before it. */
bool nt_slots_keep(struct nt_slots *slots, uint32_t slot, bool touch, uint64_t *weight);

void nt_slots_add_usage(struct nt_slots *slots, uint32_t slot, uint32_t context, uint64_t faults,
                        uint64_t system_time);
void nt_slots_add_summary(struct nt_slots *slots, uint32_t slot, uint32_t region, uint64_t calls,
                          uint64_t duration);

/** From @p time on, some of the process's messages may be missing. */
void nt_slots_mark_gap(struct nt_slots *slots, uint64_t time);

/** Writes the facts and sums that the journal lacks. */
void nt_slots_checkpoint(struct nt_slots *slots);

#endif
