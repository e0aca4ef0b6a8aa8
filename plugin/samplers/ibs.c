/*
 * AMD's instruction-based sampling. It picks any operation; those that load or store are kept.
 *
 * What the driver can do is found by trying, since distributions backport. From Linux 6.14 it can leave out
 * the kernel (swfilt), from 6.2 follow a thread, and from 6.1 decode the registers.
 */
#include "decode/ibs.h"

#include "base/memory.h"
#include "samplers/cpu_rings.h"
#include "samplers/hardware.h"
#include "samplers/pmu.h"

#include <errno.h>
#include <stdio.h>

enum {
    OPERATIONS_PER_ACCESS = 3, /* Roughly. */
    BYTES_WITHOUT_STACK = 160,
    LEISURELY_DRAINS_PER_SECOND = 5,
};

enum reach {
    UNTRIED,
    PER_THREAD,
    PER_CPU
};

struct ibs_plan {
    struct nt_sampler_plan plan;
    struct perf_event_attr attr;
    bool filters;
    struct nt_ibs_quirks quirks;
    enum reach reach;
    struct nt_cpu_rings cpus;
};

struct ibs_stream {
    struct nt_hardware_stream hardware;
    struct ibs_plan *plan;
    struct nt_perf_event event; /* PER_THREAD */
    nt_record_queue queue;      /* PER_CPU */
};

static bool find_pmu(struct nt_pmu *pmu, struct nt_error *error)
{
    return nt_pmu_find(NT_PMU_ROOT, "ibs_op", pmu) ||
           nt_fail(error, "this machine offers no IBS; it takes an AMD processor, outside a virtual machine, "
                          "with IBS enabled in the firmware");
}

static bool ibs_is_offered(struct nt_error *error)
{
    struct nt_pmu pmu;
    return find_pmu(&pmu, error);
}

static struct nt_sampler_plan *ibs_plan(const struct nt_settings *settings, struct nt_error *error)
{
    struct nt_pmu pmu;
    if (!find_pmu(&pmu, error))
        return NULL;
    const bool filters = nt_pmu_has(&pmu, "format/swfilt", NULL);
    struct perf_event_attr attr = nt_hardware_event(settings, settings->rate * OPERATIONS_PER_ACCESS);
    attr.sample_type |= PERF_SAMPLE_RAW;
    attr.exclude_kernel = filters && !settings->kernel;
    /* cnt_ctl: by operations, and not by cycles. */
    if (!nt_pmu_encode(&pmu, filters ? "cnt_ctl=1,swfilt=1" : "cnt_ctl=1", &attr, error))
        return NULL;
    struct ibs_plan *plan = nt_alloc(1, sizeof *plan);
    if (!plan) {
        nt_error_set(error, "out of memory");
        return NULL;
    }
    const struct nt_processor processor = nt_processor_identify();
    *plan = (struct ibs_plan){.attr = attr,
                              .filters = filters,
                              .quirks = nt_ibs_quirks_of(processor.family, processor.model),
                              .cpus.attr = attr};
    return &plan->plan;
}

static bool open_per_thread(struct ibs_stream *ibs, struct nt_error *error)
{
    const struct ibs_plan *plan = ibs->plan;
    const struct nt_perf_target target = {
        .tid = ibs->hardware.tid, .cpu = -1, .leader = -1, .unfiltered = !plan->filters};
    ibs->event.attr = plan->attr;
    if (nt_perf_event_open_on(&ibs->event, &target, nt_perf_ring_size(&plan->attr), error)) {
        nt_perf_event_spare_descriptor(&ibs->event);
        ibs->hardware.stream.descriptor = ibs->event.descriptor;
        return true;
    }
    if (ibs->event.refusal == EACCES && !plan->filters && nt_perf_paranoia() > 1)
        nt_error_set(error, "before Linux 6.14 it needs CAP_PERFMON or `sysctl kernel.perf_event_paranoid=1` "
                            "(0 before Linux 6.2)");
    return false;
}

static bool open_per_cpu(struct ibs_stream *ibs, struct nt_error *error)
{
    struct ibs_plan *plan = ibs->plan;
    if (!nt_cpu_rings_watch(&plan->cpus, ibs->hardware.tid, &ibs->queue, error))
        return plan->cpus.refusal == EACCES && nt_perf_paranoia() > 0 &&
               nt_fail(error, "this kernel has it only for whole CPUs, which needs CAP_PERFMON or `sysctl "
                              "kernel.perf_event_paranoid=0`");
    /* No one descriptor tells when these rings fill. */
    const uint64_t per_second = plan->attr.sample_freq * (BYTES_WITHOUT_STACK + plan->attr.sample_stack_user);
    ibs->hardware.stream.impatient =
        per_second > nt_perf_ring_size(&plan->attr) * LEISURELY_DRAINS_PER_SECOND;
    snprintf(plan->plan.scope, sizeof plan->plan.scope, "per CPU, as this kernel cannot follow a thread");
    return true;
}

static bool open_as_far_as_possible(struct ibs_stream *ibs, struct nt_error *error)
{
    struct ibs_plan *plan = ibs->plan;
    if (plan->reach != PER_CPU && open_per_thread(ibs, error)) {
        plan->reach = PER_THREAD;
        return true;
    }
    if (plan->reach == UNTRIED && !plan->filters && ibs->event.refusal == EINVAL)
        plan->reach = PER_CPU;
    return plan->reach == PER_CPU && open_per_cpu(ibs, error);
}

static struct nt_stream *ibs_open(struct nt_sampler_plan *plan, const struct nt_settings *settings,
                                  const struct nt_sampled_thread *thread, struct nt_error *error)
{
    struct ibs_stream *ibs = nt_alloc(1, sizeof *ibs);
    if (!ibs) {
        nt_error_set(error, "out of memory");
        return NULL;
    }
    nt_hardware_stream_init(&ibs->hardware, &nt_ibs_sampler, settings, thread->tid);
    ibs->plan = (struct ibs_plan *)plan;
    if (open_as_far_as_possible(ibs, error))
        return &ibs->hardware.stream;
    nt_free(ibs);
    return NULL;
}

static void take_sample(const struct ibs_stream *ibs, const struct perf_event_header *record,
                        const struct nt_perf_sample *sample, const struct nt_sample_sink *sink)
{
    struct nt_hardware_sample access = {0};
    nt_ibs_decode(sample->raw, sample->raw_size, ibs->plan->quirks, &access);
    /* A kernel that decodes the registers may know of newer processors than we do. */
    const struct nt_data_source decoded = nt_data_source_decode(sample->data_source);
    if (decoded.flags & (NT_ACCESS_LOAD | NT_ACCESS_STORE)) {
        access.source = decoded;
        access.address = sample->address;
        access.latency = (uint32_t)NT_MIN(sample->weight, UINT32_MAX);
    }
    if (access.address)
        nt_hardware_deliver(&ibs->hardware, record, sample, &access, sink);
}

static void drain_queue(struct ibs_stream *ibs, const struct nt_sample_sink *sink)
{
    for (size_t offset = 0; offset < ibs->queue.count;) {
        const struct perf_event_header *record = (const void *)(ibs->queue.items + offset);
        struct nt_perf_sample sample;
        if (nt_perf_sample_parse(&ibs->plan->attr, record + 1, record->size - sizeof *record, &sample))
            take_sample(ibs, record, &sample, sink);
        offset += record->size;
    }
    ibs->queue.count = 0;
}

static void ibs_drain(struct nt_stream *stream, uint64_t horizon, const struct nt_sample_sink *sink)
{
    struct ibs_stream *ibs = (struct ibs_stream *)stream;
    if (ibs->plan->reach == PER_CPU) {
        nt_cpu_rings_sort(&ibs->plan->cpus, horizon, sink);
        drain_queue(ibs, sink);
    } else {
        struct nt_perf_sample sample;
        for (const struct perf_event_header *record;
             (record = nt_perf_event_peek(&ibs->event, horizon, sink, &sample));
             nt_perf_ring_pop(&ibs->event.ring, record))
            take_sample(ibs, record, &sample, sink);
    }
    nt_hardware_end_drain(&ibs->hardware, horizon, sink);
}

static void ibs_close(struct nt_stream *stream, uint64_t *tallies)
{
    struct ibs_stream *ibs = (struct ibs_stream *)stream;
    tallies[NT_TALLY_LOST_RING_FULL] += ibs->plan->reach == PER_CPU
                                            ? nt_cpu_rings_forget(&ibs->plan->cpus, ibs->hardware.tid)
                                            : nt_perf_event_close(&ibs->event);
    NT_VEC_FREE(&ibs->queue);
    nt_free(ibs);
}

const struct nt_sampler nt_ibs_sampler = {.name = "ibs",
                                          .unit = NT_UNIT_ACCESSES,
                                          .is_offered = ibs_is_offered,
                                          .plan = ibs_plan,
                                          .open = ibs_open,
                                          .drain = ibs_drain,
                                          .close = ibs_close};
