#include "samplers/hardware.h"

#include "samplers/thread_clock.h"

#define SYSTEM_TIME_INTERVAL (50 * NT_MILLISECOND)

struct perf_event_attr nt_hardware_event(const struct nt_settings *settings, uint64_t per_second)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .freq = 1,
        .sample_freq = NT_MAX(per_second, 1),
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                       PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT |
                       PERF_SAMPLE_DATA_SRC |
                       (settings->stacks ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .read_format = NT_PERF_FORMAT_LOST,
        .sample_regs_user = settings->stacks ? NT_PERF_REGISTERS : 0,
        .sample_stack_user = settings->stacks ? NT_STACK_BYTES_OF_SAMPLE : 0,
        .exclude_kernel = !settings->kernel,
        .watermark = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static uint64_t system_time_of(pid_t tid)
{
    const uint64_t all = nt_clock_read(nt_thread_clock(tid, NT_CLOCK_TICKS));
    const uint64_t user = nt_clock_read(nt_thread_clock(tid, NT_CLOCK_USER_TICKS));
    return user > 0 && all > user ? all - user : 0;
}

void nt_hardware_stream_init(struct nt_hardware_stream *stream, const struct nt_sampler *sampler,
                             const struct nt_settings *settings, pid_t tid)
{
    *stream = (struct nt_hardware_stream){.stream = {.sampler = sampler, .descriptor = -1},
                                          .tid = tid,
                                          .kernel = settings->kernel,
                                          .system_time = system_time_of(tid)};
}

void nt_hardware_deliver(const struct nt_hardware_stream *stream, const struct perf_event_header *record,
                         const struct nt_perf_sample *sample, const struct nt_hardware_sample *access,
                         const struct nt_sample_sink *sink)
{
    struct nt_raw_sample raw = nt_perf_raw_sample(record, sample);
    if (raw.kernel_ip && !stream->kernel)
        return;
    raw.kind = NT_RAW_ACCESS;
    raw.weight = NT_MAX(sample->period, 1);
    raw.ip = sample->ip;
    raw.address = access->address;
    raw.flags = access->source.flags | (access->address ? NT_ACCESS_ADDRESSED : 0);
    raw.level = (uint8_t)access->source.level;
    raw.size = access->size;
    raw.latency = (uint16_t)NT_MIN(access->latency, UINT16_MAX);
    sink->take(sink->context, &raw);
}

void nt_hardware_end_drain(struct nt_hardware_stream *stream, uint64_t horizon,
                           const struct nt_sample_sink *sink)
{
    if (horizon < stream->system_time_read_at + SYSTEM_TIME_INTERVAL)
        return;
    stream->system_time_read_at = horizon;
    const uint64_t total = system_time_of(stream->tid);
    if (total <= stream->system_time)
        return;
    sink->take(sink->context, &(struct nt_raw_sample){.kind = NT_RAW_UNUSED,
                                                      .time = horizon,
                                                      .system_time = total - stream->system_time});
    stream->system_time = total;
}
