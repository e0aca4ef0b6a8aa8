/* The bandwidth counters of numatrace_sampling.h. */
#include "samplers/bandwidth.h"

#include "base/memory.h"
#include "sampling/status.h"

struct numatrace_bandwidth {
    struct nt_bandwidth *counters;
    struct numatrace_traffic *traffic;
    const struct numatrace_traffic **pointers;
    struct numatrace_bandwidth_reading reading;
};

NT_EXPORT void numatrace_bandwidth_stop(struct numatrace_bandwidth *bandwidth)
{
    if (!bandwidth)
        return;
    nt_bandwidth_close(bandwidth->counters);
    nt_free(bandwidth->traffic);
    nt_free((void *)bandwidth->pointers);
    nt_free(bandwidth);
}

static bool make_room(struct numatrace_bandwidth *bandwidth)
{
    size_t count;
    nt_bandwidth_sources(bandwidth->counters, &count);
    bandwidth->traffic = nt_alloc(count, sizeof *bandwidth->traffic);
    bandwidth->pointers = nt_alloc(count, sizeof(const struct numatrace_traffic *));
    if (!bandwidth->traffic || !bandwidth->pointers)
        return false;
    for (size_t i = 0; i < count; i++)
        bandwidth->pointers[i] = &bandwidth->traffic[i];
    bandwidth->reading.traffic = bandwidth->pointers;
    return true;
}

NT_EXPORT enum numatrace_status numatrace_bandwidth_start(struct numatrace_bandwidth **bandwidth,
                                                          struct numatrace_error *error)
{
    if (!bandwidth)
        return nt_refuse(error, NUMATRACE_INVALID, "the place for the counters is NULL");
    *bandwidth = NULL;
    struct numatrace_bandwidth *fresh = nt_alloc(1, sizeof *fresh);
    if (!fresh)
        return nt_refuse_for_memory(error);
    struct nt_error cause;
    fresh->counters = nt_bandwidth_open(NULL, &cause);
    if (fresh->counters && make_room(fresh)) {
        *bandwidth = fresh;
        return NUMATRACE_OK;
    }
    const bool opened = fresh->counters != NULL;
    numatrace_bandwidth_stop(fresh);
    return opened ? nt_refuse_for_memory(error)
                  : nt_refuse(error, NUMATRACE_UNAVAILABLE, "memory bandwidth cannot be measured: %.900s",
                              cause.message);
}

static struct numatrace_traffic describe(const struct nt_bandwidth_source *source, struct nt_traffic bytes)
{
    const bool known = bytes.read != NT_TRAFFIC_UNKNOWN, divided = known && !source->undivided;
    return (struct numatrace_traffic){.controller = *source->name ? source->name : NULL,
                                      .memory = source->memory,
                                      .read = divided ? (int64_t)bytes.read : -1,
                                      .written = divided ? (int64_t)bytes.written : -1,
                                      .total = known ? (int64_t)(bytes.read + bytes.written) : -1,
                                      .socket = source->socket};
}

NT_EXPORT enum numatrace_status numatrace_bandwidth_read(struct numatrace_bandwidth *bandwidth,
                                                         const struct numatrace_bandwidth_reading **reading,
                                                         struct numatrace_error *error)
{
    if (!bandwidth || !reading)
        return nt_refuse(error, NUMATRACE_INVALID, "the counters or the place for their reading are NULL");
    const struct nt_bandwidth_source *sources =
        nt_bandwidth_sources(bandwidth->counters, &bandwidth->reading.count);
    const struct nt_traffic *bytes = nt_bandwidth_read(bandwidth->counters, &bandwidth->reading.duration);
    for (size_t i = 0; i < bandwidth->reading.count; i++)
        bandwidth->traffic[i] = describe(&sources[i], bytes[i]);
    *reading = &bandwidth->reading;
    return NUMATRACE_OK;
}
