#include "runtime/traffic.h"

#include "base/clock.h"

/* Just under the collector's longest sleep, so that each of its idle rounds takes a reading. */
#define READING_INTERVAL (90 * NT_MILLISECOND)
enum {
    MAIN_SLOT = 0,
    LEAST_BUDGET_PER_SOURCE = 4096, /* Its definitions and first readings must leave most to the samples. */
};

static bool fits(const struct nt_bandwidth *bandwidth, const struct nt_budget *budget, struct nt_error *error)
{
    size_t count;
    nt_bandwidth_sources(bandwidth, &count);
    return count * LEAST_BUDGET_PER_SOURCE <= budget->limit ||
           nt_fail(error, "its curves need a larger --max-size");
}

static struct nt_bandwidth *open_or_note(struct nt_recorder *recorder)
{
    struct nt_error error;
    bool offered;
    struct nt_bandwidth *bandwidth = nt_bandwidth_open(&offered, &error);
    if (bandwidth && fits(bandwidth, &recorder->budget, &error))
        return bandwidth;
    nt_bandwidth_close(bandwidth);
    nt_error_set(&error, "memory bandwidth is not measured: %s", error.message);
    if (offered)
        nt_recorder_note(recorder, error.message);
    return NULL;
}

void nt_traffic_log_start(struct nt_traffic_log *log, struct nt_slots *slots)
{
    struct nt_recorder *recorder = slots->recorder;
    log->bandwidth = slots->all.count > 0 ? open_or_note(recorder) : NULL;
    if (!log->bandwidth)
        return;
    log->written_at = nt_now();
    size_t count;
    const struct nt_bandwidth_source *sources = nt_bandwidth_sources(log->bandwidth, &count);
    for (size_t i = 0; i < count; i++) {
        struct nt_controller_record record = {.socket = sources[i].socket, .undivided = sources[i].undivided};
        record.name = nt_recorder_string(recorder, sources[i].name);
        record.memory = nt_recorder_string(recorder, sources[i].memory);
        NT_RECORDER_WRITE(recorder, NT_RECORD_CONTROLLER, 0, &record);
    }
}

static void write_reading(struct nt_traffic_log *log, struct nt_slots *slots, uint64_t horizon)
{
    size_t count;
    nt_bandwidth_sources(log->bandwidth, &count);
    struct nt_traffic_record record = {.time = nt_slot_advance(&slots->all.items[MAIN_SLOT], horizon),
                                       .count = (uint32_t)count};
    const struct nt_traffic *traffic = nt_bandwidth_read(log->bandwidth, &record.duration);
    nt_recorder_write(slots->recorder, NT_RECORD_TRAFFIC, MAIN_SLOT, &record, sizeof record, traffic,
                      count * sizeof *traffic);
    log->written_at = horizon;
}

void nt_traffic_log_tend(struct nt_traffic_log *log, struct nt_slots *slots, uint64_t horizon)
{
    const struct nt_budget *budget = &slots->recorder->budget;
    if (log->bandwidth && !nt_budget_is_exhausted(budget) &&
        horizon >= log->written_at + READING_INTERVAL * nt_budget_thinning(budget))
        write_reading(log, slots, horizon);
}

void nt_traffic_log_stop(struct nt_traffic_log *log, struct nt_slots *slots, uint64_t horizon)
{
    if (log->bandwidth)
        write_reading(log, slots, horizon);
    nt_bandwidth_close(log->bandwidth);
    log->bandwidth = NULL;
}
