/* perf's CPU clock, with the registers of each tick. It needs no signal, no counter and no privilege. */
#include "base/clock.h"
#include "base/memory.h"
#include "samplers/perf_event.h"

enum {
    FIXED_RECORD_SIZE = 200,
    LARGEST_RING = 1 << 20
};

struct timer_stream {
    struct nt_stream stream;
    struct nt_perf_event event;
    uint64_t count; /* The thread's CPU time at its last sample. */
};

/** Whether a ring of @p size easily holds the samples between two rounds of the collector. */
static bool outlasts_rounds(const struct perf_event_attr *attr, size_t size)
{
    return size / (FIXED_RECORD_SIZE + attr->sample_stack_user) * attr->sample_period >=
           3 * NT_LONGEST_DRAIN_INTERVAL;
}

static struct nt_stream *timer_open(struct nt_sampler_plan *plan, const struct nt_settings *settings,
                                    const struct nt_sampled_thread *thread, struct nt_error *error)
{
    (void)plan;
    struct timer_stream *timer = nt_alloc(1, sizeof *timer);
    if (!timer) {
        nt_error_set(error, "out of memory");
        return NULL;
    }
    timer->event.attr = nt_perf_software_event(PERF_COUNT_SW_CPU_CLOCK, NT_SECOND / settings->rate,
                                               settings->stacks ? NT_STACK_BYTES_OF_SAMPLE : 0);
    timer->event.attr.exclude_kernel = !settings->kernel;
    size_t ring_size = nt_perf_ring_size(&timer->event.attr);
    while (ring_size < LARGEST_RING && !outlasts_rounds(&timer->event.attr, ring_size))
        ring_size *= 2;
    if (!nt_perf_event_open(&timer->event, thread->tid, ring_size, error)) {
        nt_free(timer);
        return NULL;
    }
    nt_perf_event_spare_descriptor(&timer->event);
    /* Waking the collector costs more than the samples that it would fetch. */
    const bool leisurely = outlasts_rounds(&timer->event.attr, timer->event.ring.size);
    timer->stream = (struct nt_stream){.sampler = &nt_timer_sampler,
                                       .descriptor = leisurely ? -1 : timer->event.descriptor};
    return &timer->stream;
}

static void take_sample(struct timer_stream *timer, const struct perf_event_header *record,
                        const struct nt_perf_sample *sample, const struct nt_sample_sink *sink)
{
    const uint64_t period = timer->event.attr.sample_period;
    struct nt_raw_sample raw = nt_perf_raw_sample(record, sample);
    raw.kind = NT_RAW_STALL;
    raw.weight = period;
    nt_perf_event_count_dropped(&timer->event, sample, sink->tallies);
    /* Where the kernel is excluded, the ticks that fell in it are those that are missing. */
    const uint64_t ticks = (sample->count - timer->count + period / 2) / period;
    if (raw.kernel_ip)
        raw.system_time = period;
    else if (timer->event.attr.exclude_kernel && !timer->event.after_gap && ticks > 1)
        raw.system_time = (ticks - 1) * period;
    timer->count = sample->count;
    timer->event.after_gap = false;
    sink->take(sink->context, &raw);
}

static void timer_drain(struct nt_stream *stream, uint64_t horizon, const struct nt_sample_sink *sink)
{
    struct timer_stream *timer = (struct timer_stream *)stream;
    struct nt_perf_sample sample;
    for (const struct perf_event_header *record;
         (record = nt_perf_event_peek(&timer->event, horizon, sink, &sample));
         nt_perf_ring_pop(&timer->event.ring, record))
        take_sample(timer, record, &sample, sink);
}

static void timer_close(struct nt_stream *stream, uint64_t *tallies)
{
    struct timer_stream *timer = (struct timer_stream *)stream;
    tallies[NT_TALLY_LOST_RING_FULL] += nt_perf_event_close(&timer->event);
    nt_free(timer);
}

const struct nt_sampler nt_timer_sampler = {.name = "timer",
                                            .unit = NT_UNIT_NANOSECONDS,
                                            .open = timer_open,
                                            .drain = timer_drain,
                                            .close = timer_close};
