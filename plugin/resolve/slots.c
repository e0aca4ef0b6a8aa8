#include "resolve/slots.h"

#include "base/hash.h"

struct nt_slot_sum {
    uint32_t id;
    uint64_t count;
    uint64_t time;
};

static void sums_add(struct nt_slot_sums *sums, uint32_t id, uint64_t count, uint64_t time)
{
    uint64_t *position = count || time ? nt_map_insert(&sums->index, id) : NULL;
    if (position && !*position && NT_VEC_APPEND(&sums->items, (struct nt_slot_sum){.id = id}))
        *position = sums->items.count;
    if (position && *position) {
        sums->items.items[*position - 1].count += count;
        sums->items.items[*position - 1].time += time;
    }
}

static void sums_clear(struct nt_slot_sums *sums)
{
    nt_map_clear(&sums->index);
    sums->items.count = 0;
}

static void sums_free(struct nt_slot_sums *sums)
{
    nt_map_free(&sums->index);
    NT_VEC_FREE(&sums->items);
}

void nt_slots_free(struct nt_slots *slots)
{
    NT_VEC_EACH (slot, &slots->all) {
        NT_VEC_FREE(&slot->levels);
        sums_free(&slot->usage);
        sums_free(&slot->summaries);
    }
    NT_VEC_FREE(&slots->all);
}

bool nt_slots_take(struct nt_slots *slots, enum nt_thread_kind kind, uint32_t tid, uint32_t *slot)
{
    /* The main thread's row stays its own, even if that thread ends first. */
    *slot = slots->all.count > 0;
    while (*slot < slots->all.count && slots->all.items[*slot].held)
        ++*slot;
    const bool fresh = *slot == slots->all.count;
    if (fresh && !NT_VEC_APPEND(&slots->all, (struct nt_slot){.facts.kind = kind}))
        return false;
    struct nt_slot *taken = &slots->all.items[*slot];
    taken->held = true;
    taken->facts.tid = tid;
    taken->facts.threads++;
    taken->changed = !fresh;
    if (fresh)
        NT_RECORDER_WRITE(slots->recorder, NT_RECORD_THREAD, *slot, &taken->facts);
    return true;
}

void nt_slots_hand_back(struct nt_slots *slots, uint32_t slot)
{
    slots->all.items[slot].held = false;
}

void nt_slots_set_affinity(struct nt_slots *slots, uint32_t slot, const char *cpus)
{
    struct nt_slot *row = &slots->all.items[slot];
    const uint32_t affinity = nt_recorder_string(slots->recorder, cpus);
    row->changed |= affinity != row->facts.affinity;
    row->facts.affinity = affinity;
}

bool nt_slots_keep(struct nt_slots *slots, uint32_t slot, bool touch, uint64_t *weight)
{
    struct nt_recorder *recorder = slots->recorder;
    if (nt_budget_is_exhausted(&recorder->budget)) {
        recorder->tallies[touch ? NT_TALLY_LOST_FAULTS : NT_TALLY_LOST_NO_JOURNAL]++;
        return false;
    }
    struct nt_slot *row = &slots->all.items[slot];
    struct nt_thinning *thinning = touch ? &row->touches : &row->samples;
    thinning->weight += *weight;
    if (thinning->to_skip > 0) {
        thinning->to_skip--;
        recorder->tallies[NT_TALLY_THINNED_SAMPLES] += !touch;
        return false;
    }
    *weight = thinning->weight;
    /* The gaps vary, so that they cannot fall into step with a loop of the program. */
    const uint64_t factor = nt_budget_thinning(&recorder->budget);
    *thinning = (struct nt_thinning){
        .to_skip = factor > 1 ? factor / 2 - 1 + nt_random_next(&slots->random) % (factor + 1) : 0};
    return true;
}

void nt_slots_add_usage(struct nt_slots *slots, uint32_t slot, uint32_t context, uint64_t faults,
                        uint64_t system_time)
{
    sums_add(&slots->all.items[slot].usage, context, faults, system_time);
}

void nt_slots_add_summary(struct nt_slots *slots, uint32_t slot, uint32_t region, uint64_t calls,
                          uint64_t duration)
{
    if (region)
        sums_add(&slots->all.items[slot].summaries, region, calls, duration);
}

void nt_slots_mark_gap(struct nt_slots *slots, uint64_t time)
{
    if (!slots->calls_missing)
        NT_RECORDER_WRITE(slots->recorder, NT_RECORD_CALL_GAP, 0, &(struct nt_timed_record){.time = time});
    slots->calls_missing = true;
}

void nt_slots_checkpoint(struct nt_slots *slots)
{
    for (uint32_t index = 0; index < slots->all.count; index++) {
        struct nt_slot *slot = &slots->all.items[index];
        if (slot->changed)
            NT_RECORDER_WRITE(slots->recorder, NT_RECORD_THREAD, index, &slot->facts);
        slot->changed = false;
        NT_VEC_EACH (sum, &slot->usage.items) {
            const struct nt_usage_record usage = {
                .context = sum->id, .faults = sum->count, .system_time = sum->time};
            NT_RECORDER_WRITE(slots->recorder, NT_RECORD_USAGE, index, &usage);
        }
        NT_VEC_EACH (sum, &slot->summaries.items) {
            const struct nt_call_summary_record calls = {
                .region = sum->id, .calls = sum->count, .duration = sum->time};
            NT_RECORDER_WRITE(slots->recorder, NT_RECORD_CALL_SUMMARY, index, &calls);
        }
        sums_clear(&slot->usage);
        sums_clear(&slot->summaries);
    }
}
