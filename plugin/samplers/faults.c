/*
 * First touches, from page-fault samples.
 *
 * Two events share a ring. PAGE_FAULTS fires before a fault is handled: a page that has a size then was there
 * already, so the fault is one of NUMA balancing or copy on write. PAGE_FAULTS_MIN fires after it, and tells
 * the size of the new page. Every fault is sampled until storms have used up the allowance; then one in a
 * prime number.
 */
#include "base/allowance.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/page.h"
#include "samplers/perf_event.h"
#include "samplers/thread_clock.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    RING_SIZE = 256 << 10,
    /* The allowance: first every fault, then a storm's rate, and in the end what it earns back. */
    BURST = 2048,
    STORM_BURST = 8 * BURST,
    SAMPLES_PER_SECOND = 200,
    STORM_SAMPLES_PER_SECOND = 5000,
    /* Huge pages take so long to clear that they come no faster than this, and each of them matters. */
    HUGE_PAGES_PER_SECOND = 12000,
    STORM_FAULTS_PER_SECOND = 200000,
    SMALL_PAGES_PER_SECOND = 100000,
    SHORTEST_PERIOD = 5,
    LONGEST_PERIOD = 500,
};
#define SHORTEST_MEASUREMENT (2 * NT_MILLISECOND)

struct fault_stream {
    struct nt_stream stream;
    struct nt_perf_event before;
    struct perf_event_attr after_attr;
    int after;
    uint64_t period;
    uint64_t count; /* Of faults, at the last sample. */
    bool after_gap;
    bool only_small; /* The second event is off. */
    struct nt_allowance allowance;
    pid_t tid;
    uint64_t last_run_time; /* The thread's CPU time, like the next. */
    uint64_t measured_at;
    uint64_t measured_count;
    uint64_t random;
    struct nt_stack_copy last_stack;
    uint64_t last_ip;
    unsigned char last_stack_bytes[NT_STACK_BYTES_OF_FAULT];
};

static struct nt_stream *faults_open(struct nt_sampler_plan *plan, const struct nt_settings *settings,
                                     const struct nt_sampled_thread *thread, struct nt_error *error)
{
    (void)plan, (void)settings;
    struct fault_stream *faults = nt_alloc(1, sizeof *faults);
    if (!faults) {
        nt_error_set(error, "out of memory");
        return NULL;
    }
    faults->before.attr = nt_perf_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, NT_STACK_BYTES_OF_FAULT);
    faults->before.attr.sample_type |= PERF_SAMPLE_ADDR | NT_PERF_SAMPLE_DATA_PAGE_SIZE;
    bool opened = nt_perf_event_open(&faults->before, thread->tid, RING_SIZE, error);
    if (opened && nt_perf_descriptors_are_short(faults->before.descriptor)) {
        nt_perf_event_close(&faults->before);
        opened = nt_fail(error, NT_PERF_FEW_DESCRIPTORS);
    }
    if (!opened) {
        nt_free(faults);
        return NULL;
    }
    faults->after_attr = faults->before.attr;
    faults->after_attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
    faults->after_attr.sample_type = PERF_SAMPLE_ADDR | NT_PERF_SAMPLE_DATA_PAGE_SIZE;
    const bool has_sizes = faults->before.attr.sample_type & NT_PERF_SAMPLE_DATA_PAGE_SIZE;
    faults->after = has_sizes ? nt_perf_event_join(&faults->before, &faults->after_attr, thread->tid) : -1;
    faults->period = 1;
    faults->tid = thread->tid;
    faults->random = (uint64_t)thread->tid;
    faults->stream =
        (struct nt_stream){.sampler = &nt_fault_sampler, .descriptor = faults->before.descriptor};
    return &faults->stream;
}

/** Takes @p record if it is a sample of the second event, which its short length shows. */
static bool take_page_size(struct fault_stream *faults, const struct perf_event_header *record,
                           const struct nt_sample_sink *sink)
{
    struct nt_perf_sample sample;
    if (record->size != sizeof *record + 2 * sizeof(uint64_t) ||
        !nt_perf_sample_parse(&faults->after_attr, record + 1, record->size - sizeof *record, &sample))
        return false;
    sink->learn_page_size(sink->context, sample.address, sample.data_page_size);
    return true;
}

/**
 * The kernel cannot copy a stack that NUMA balancing has hidden, which happens during a long memset. The
 * thread has not used the stack since, so at the same instruction and depth it is as it was.
 */
static void recall_stack(struct fault_stream *faults, struct nt_raw_sample *raw)
{
    if (raw->stack.size > 0 && raw->stack.size <= sizeof faults->last_stack_bytes && raw->registers) {
        faults->last_stack = raw->stack;
        faults->last_stack.bytes = memcpy(faults->last_stack_bytes, raw->stack.bytes, raw->stack.size);
        faults->last_ip = raw->registers->ip;
    } else if (raw->registers && raw->registers->ip == faults->last_ip &&
               raw->stack.address == faults->last_stack.address) {
        raw->stack = faults->last_stack;
    }
}

/** Both events' records are counted among the ring's losses. */
static uint64_t faults_in(const struct fault_stream *faults, uint64_t records)
{
    return faults->after >= 0 && !faults->only_small ? (records + 1) / 2 : records;
}

/** False if the sample lies beyond the horizon. */
static bool take_fault(struct fault_stream *faults, const struct perf_event_header *record, uint64_t horizon,
                       const struct nt_sample_sink *sink)
{
    struct nt_perf_sample sample;
    if (!nt_perf_sample_parse(&faults->before.attr, record + 1, record->size - sizeof *record, &sample))
        return true;
    if (sample.time > horizon)
        return false;
    struct nt_raw_sample raw = nt_perf_raw_sample(record, &sample);
    raw.kind = NT_RAW_FAULT;
    raw.address = sample.address;
    raw.flags = NT_ACCESS_ADDRESSED | (sample.data_page_size ? NT_ACCESS_REFAULT : 0);
    raw.faults = sample.count - faults->count;
    /* Faults whose samples were lost may have been anywhere. */
    raw.weight = faults->after_gap ? faults->period : raw.faults;
    faults->after_gap = false;
    faults->count = sample.count;
    raw.page_size = sample.data_page_size ? sample.data_page_size : faults->only_small ? NT_PAGE_SIZE : 0;
    recall_stack(faults, &raw);
    nt_allowance_spend(&faults->allowance, sample.time, SAMPLES_PER_SECOND, STORM_BURST + BURST);
    sink->take(sink->context, &raw);
    return true;
}

/** Whether the period is that of a mild storm, which may end at any moment and so needs watching. */
static bool is_short(uint64_t period)
{
    return period > 1 && period < LONGEST_PERIOD / 2;
}

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

static uint64_t period_for(struct fault_stream *faults, uint64_t faults_per_second, uint64_t now)
{
    const uint64_t debt = nt_allowance_debt(&faults->allowance, now, SAMPLES_PER_SECOND);
    const uint64_t wanted_rate = debt < STORM_BURST ? STORM_SAMPLES_PER_SECOND : SAMPLES_PER_SECOND;
    if (debt < BURST ||
        faults_per_second <= (debt < STORM_BURST ? HUGE_PAGES_PER_SECOND : SAMPLES_PER_SECOND))
        return 1;
    /* A prime, and a new one each time: a loop that fills several arrays faults on them in turn. */
    const uint64_t least = NT_MIN(NT_MAX(faults_per_second / wanted_rate, SHORTEST_PERIOD), LONGEST_PERIOD);
    uint64_t period = least + nt_random_next(&faults->random) % least;
    while (!is_prime(period))
        period++;
    return period;
}

static void adapt_period(struct fault_stream *faults, uint64_t now, bool overflowed)
{
    if (faults->period == 1 && faults->count == faults->measured_count)
        return;
    /* By the thread's own time: a storm is not over because its thread has lost its CPU. */
    const uint64_t run_time = nt_clock_read(nt_thread_clock(faults->tid, NT_CLOCK_RUN_TIME));
    const uint64_t elapsed = run_time - NT_MIN(faults->measured_at, run_time);
    faults->stream.impatient = is_short(faults->period) && run_time != faults->last_run_time;
    faults->last_run_time = run_time;
    /* With a long period, no sample may be due yet. */
    const bool too_early = faults->count == faults->measured_count &&
                           elapsed < faults->period * NT_SECOND / STORM_FAULTS_PER_SECOND * 4;
    if ((elapsed < SHORTEST_MEASUREMENT || too_early) && !overflowed)
        return;
    const uint64_t rate = (faults->count - faults->measured_count) * NT_SECOND / NT_MAX(elapsed, 1);
    faults->measured_at = run_time;
    faults->measured_count = faults->count;
    const uint64_t period =
        period_for(faults, overflowed ? NT_MAX(rate, STORM_FAULTS_PER_SECOND) : rate, now);
    /* Counting costs more than sampling by now, and only small pages come that fast. */
    const bool only_small = period > 1 && rate > SMALL_PAGES_PER_SECOND;
    if (faults->after >= 0 && only_small != faults->only_small &&
        ioctl(faults->after, only_small ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0) == 0)
        faults->only_small = only_small;
    if (period == faults->period || ioctl(faults->before.descriptor, PERF_EVENT_IOC_PERIOD, &period) != 0)
        return;
    if (faults->after >= 0)
        ioctl(faults->after, PERF_EVENT_IOC_PERIOD, &period);
    faults->period = period;
    faults->stream.impatient = is_short(period);
}

static void faults_drain(struct nt_stream *stream, uint64_t horizon, const struct nt_sample_sink *sink)
{
    struct fault_stream *faults = (struct fault_stream *)stream;
    /* We are not getting a CPU in time, so the allowance is of no use. */
    const bool overflowed = nt_perf_ring_used(&faults->before.ring) > faults->before.ring.size / 8 * 7;
    if (overflowed)
        faults->allowance.repaid_at =
            NT_MAX(faults->allowance.repaid_at, horizon + NT_SECOND * (BURST + 1) / SAMPLES_PER_SECOND);
    for (const struct perf_event_header *record;
         (record = nt_perf_ring_peek(&faults->before.ring, sink->scratch));) {
        faults->after_gap |= record->type == PERF_RECORD_LOST;
        if (record->type == PERF_RECORD_LOST)
            sink->tallies[NT_TALLY_LOST_FAULTS] +=
                faults_in(faults, nt_perf_event_count_lost(&faults->before, record));
        else if (record->type == PERF_RECORD_SAMPLE && !take_page_size(faults, record, sink) &&
                 !take_fault(faults, record, horizon, sink))
            break;
        nt_perf_ring_pop(&faults->before.ring, record);
    }
    adapt_period(faults, horizon, overflowed);
}

static void faults_close(struct nt_stream *stream, uint64_t *tallies)
{
    struct fault_stream *faults = (struct fault_stream *)stream;
    if (faults->after >= 0)
        close(faults->after);
    tallies[NT_TALLY_LOST_FAULTS] += faults_in(faults, nt_perf_event_close(&faults->before));
    nt_free(faults);
}

const struct nt_sampler nt_fault_sampler = {.name = "faults",
                                            .unit = NT_UNIT_EVENTS,
                                            .open = faults_open,
                                            .drain = faults_drain,
                                            .close = faults_close};
