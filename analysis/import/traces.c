#include "import/traces.h"

#include <stdlib.h>

enum {
    KIND_SPE = 4,
    WORDS_OF_FIRST_SPE_INFO = 2,
    MOST_BUFFERS = 1 << 18,
};

/** After Linux 6.12, the description of SPE lists each CPU: they may be of different kinds. */
static void read_midrs(struct nt_traces *traces, struct nt_cursor body)
{
    nt_cursor_u64(&body); /* The version. */
    const uint64_t header_words = nt_cursor_u64(&body);
    nt_cursor_take(&body, header_words - 2, sizeof(uint64_t));
    while (!body.overrun) {
        nt_cursor_u64(&body); /* A magic number. */
        const uint64_t cpu = nt_cursor_u64(&body), parameters = nt_cursor_u64(&body),
                       midr = nt_cursor_u64(&body);
        nt_cursor_take(&body, parameters - 1, sizeof(uint64_t));
        if (!body.overrun && midr && cpu < NT_PERF_MOST_CPUS)
            *nt_map_insert(&traces->midrs, cpu) = *nt_map_insert(&traces->midrs, NT_NO_CPU) = midr;
    }
}

static void read_info(struct nt_traces *traces, struct nt_cursor *body)
{
    traces->queue->ignores_rounds = traces->is_spe = (uint32_t)nt_cursor_u64(body) == KIND_SPE;
    if (traces->is_spe && body->left > WORDS_OF_FIRST_SPE_INFO * sizeof(uint64_t))
        read_midrs(traces, *body);
}

static void read_clock(struct nt_time_conversion *clock, struct nt_cursor *body)
{
    *clock = (struct nt_time_conversion){.shift = nt_cursor_u64(body) % 64};
    clock->multiplier = nt_cursor_u64(body);
    clock->zero = nt_cursor_u64(body);
    struct nt_cursor longer_form = *body;
    clock->cycles = nt_cursor_u64(&longer_form);
    const uint64_t mask = nt_cursor_u64(&longer_form);
    const bool is_short = nt_cursor_number(&longer_form, 2) >> 8;
    clock->mask = is_short && !longer_form.overrun ? mask : 0;
}

/** 0 if it is unknown. */
static uint64_t time_of(const struct nt_time_conversion *clock, uint64_t ticks)
{
    if (ticks == 0 || clock->multiplier == 0)
        return 0;
    if (clock->mask)
        ticks = clock->cycles + ((ticks - clock->cycles) & clock->mask);
    const uint64_t time =
        clock->zero + (uint64_t)((unsigned __int128)ticks * clock->multiplier >> clock->shift);
    return time <= NT_LATEST_TIME ? time : 0;
}

static uint32_t midr_of(const struct nt_traces *traces, uint32_t cpu)
{
    const uint64_t *midr = nt_map_find(&traces->midrs, cpu);
    return (uint32_t)(midr ? *midr : strtoull(traces->recording->cpu_id, NULL, 16));
}

static bool start_chunk(struct nt_traces *traces, struct nt_cursor *body, struct nt_error *error)
{
    nt_cursor_u64(body); /* The size. */
    const uint64_t position = nt_cursor_u64(body);
    nt_cursor_u64(body); /* A reference to other records. */
    const uint32_t index = nt_cursor_u32(body), tid = nt_cursor_u32(body), cpu = nt_cursor_u32(body);
    if (index >= MOST_BUFFERS || (cpu >= NT_PERF_MOST_CPUS && cpu != NT_NO_CPU))
        return nt_fail(error, "it is damaged: a trace has an impossible buffer or CPU");
    traces->index = index;
    traces->tid = tid;
    traces->cpu = cpu;
    if (traces->decoders.count <= index)
        NT_VEC_EXTEND(&traces->decoders, index + 1 - traces->decoders.count);
    struct nt_spe_decoder *decoder = &traces->decoders.items[index];
    decoder->midr = midr_of(traces, cpu);
    if (position != decoder->position)
        nt_spe_restart(decoder, position);
    return true;
}

bool nt_traces_take_record(struct nt_traces *traces, struct nt_perf_record *record, struct nt_error *error)
{
    if (record->type == NT_PERF_RECORD_AUXTRACE)
        return nt_events_settle(traces->events, traces->recording, error) &&
               start_chunk(traces, &record->body, error);
    if (record->type == NT_PERF_RECORD_AUXTRACE_INFO)
        read_info(traces, &record->body);
    else
        read_clock(&traces->clock, &record->body);
    return true;
}

static struct nt_perf_event *spe_event(const struct nt_traces *traces)
{
    NT_VEC_EACH (event, &traces->events->list)
        if (traces->is_spe && event->kind == NT_EVENT_SPE)
            return event;
    return NULL;
}

static struct nt_happening happening_of(const struct nt_traces *traces, const struct nt_perf_event *event,
                                        const struct nt_spe_access *access)
{
    const bool of_cpu = traces->cpu != NT_NO_CPU;
    const uint64_t time = time_of(&traces->clock, access->timestamp);
    return (struct nt_happening){
        .time = time,
        .kind = of_cpu && !access->has_context && time ? NT_HAPPENING_SAMPLE_OF_CPU : NT_HAPPENING_SAMPLE,
        .pid = NT_PERF_NO_TASK,
        .tid = of_cpu && access->has_context ? access->context : traces->tid,
        .cpu = traces->cpu,
        .sample = {.access = access->sample,
                   .period = nt_event_period(event, 0),
                   .event = (uint16_t)(event - traces->events->list.items),
                   .mode = access->privileged ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
                   .weighed = event->weighed},
    };
}

bool nt_traces_take_bytes(struct nt_traces *traces, struct nt_cursor bytes, struct nt_error *error)
{
    struct nt_perf_event *event = spe_event(traces);
    if (!event) {
        traces->skipped_bytes += bytes.left;
        return true;
    }
    for (struct nt_spe_access access; nt_spe_next(&traces->decoders.items[traces->index], &bytes, &access);) {
        const struct nt_happening happening = happening_of(traces, event, &access);
        event->samples++;
        if (!nt_queue_add(traces->queue, &happening, error))
            return false;
    }
    return true;
}

uint64_t nt_traces_finish(struct nt_traces *traces)
{
    uint64_t damaged = 0;
    NT_VEC_EACH (decoder, &traces->decoders) {
        nt_spe_restart(decoder, 0);
        damaged += decoder->damaged;
    }
    return damaged;
}

void nt_traces_free(struct nt_traces *traces)
{
    nt_map_free(&traces->midrs);
    NT_VEC_FREE(&traces->decoders);
}
