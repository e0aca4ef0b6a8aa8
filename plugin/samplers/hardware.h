/** What the PEBS and IBS samplers share. */
#ifndef NT_SAMPLERS_HARDWARE_H
#define NT_SAMPLERS_HARDWARE_H

#include "decode/data_source.h"
#include "samplers/perf_event.h"

/**
 * An event of no type yet, whose period the kernel keeps adapting to get @p per_second samples. Each sample
 * tells the period that it stands for.
 */
struct perf_event_attr nt_hardware_event(const struct nt_settings *settings, uint64_t per_second);

/** The start of a hardware sampler's state of a thread. */
struct nt_hardware_stream {
    struct nt_stream stream;
    pid_t tid;
    bool kernel; /**< Samples of kernel code are wanted. */
    uint64_t system_time;
    uint64_t system_time_read_at;
};

void nt_hardware_stream_init(struct nt_hardware_stream *stream, const struct nt_sampler *sampler,
                             const struct nt_settings *settings, pid_t tid);

/** Hands on the @p access that @p sample describes, unless it is one of the kernel's and unwanted. */
void nt_hardware_deliver(const struct nt_hardware_stream *stream, const struct perf_event_header *record,
                         const struct nt_perf_sample *sample, const struct nt_hardware_sample *access,
                         const struct nt_sample_sink *sink);

/** Ends a drain: now and then hands on the thread's time in the kernel, of which the samples say nothing. */
void nt_hardware_end_drain(struct nt_hardware_stream *stream, uint64_t horizon,
                           const struct nt_sample_sink *sink);

#endif
