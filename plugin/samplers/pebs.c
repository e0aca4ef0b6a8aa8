/*
 * Intel's precise event-based sampling. A thread has a load event and a store event for each kind of core, of
 * which only those of the core that it is on count. All of them write to one ring.
 */
#include "base/memory.h"
#include "samplers/hardware.h"
#include "samplers/pmu.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *const core_pmus[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"};

enum role {
    LEADER, /**< Some cores give a load's source only with this event in its group. It has no samples. */
    LOADS,
    STORES,
    L2_MISSES, /**< Knights Landing has one counter for PEBS, and gives neither source nor latency. */
};

enum {
    MOST_EVENTS = 3 * NT_COUNT_OF(core_pmus),
    /* 1 would give the instruction after the access, and 3 needs a counter that loads cannot use. */
    EXACT_INSTRUCTION = 2,
};
#define ENDLESS_PERIOD (UINT64_C(1) << 40)

struct pebs_plan {
    struct nt_sampler_plan plan;
    size_t count;
    struct planned_event {
        enum role role;
        struct perf_event_attr attr;
    } events[MOST_EVENTS];
};

struct pebs_stream {
    struct nt_hardware_stream hardware;
    struct nt_perf_event ring; /* The first event that has samples. */
    uint64_t load_period;
    size_t count;
    struct member {
        enum role role;
        int descriptor;
        uint64_t id;
    } members[MOST_EVENTS];
};

/** False also for a kind of core of which none is online. */
static bool find_sampling_core(const char *name, struct nt_pmu *pmu)
{
    return nt_pmu_find(NT_PMU_ROOT, name, pmu) && !nt_pmu_has(pmu, "cpus", "") &&
           (nt_pmu_has(pmu, "events/mem-loads", NULL) || nt_pmu_is_knights_landing());
}

static bool pebs_is_offered(struct nt_error *error)
{
    struct nt_pmu pmu;
    for (size_t i = 0; i < NT_COUNT_OF(core_pmus); i++)
        if (find_sampling_core(core_pmus[i], &pmu))
            return true;
    return nt_fail(error,
                   "this machine offers no PEBS; it takes an Intel processor, outside a virtual machine");
}

static bool plan_event(struct pebs_plan *plan, const struct nt_pmu *pmu, enum role role, const char *terms,
                       struct perf_event_attr attr, struct nt_error *error)
{
    attr.precise_ip = EXACT_INSTRUCTION;
    if (role == LEADER) {
        attr.freq = 0;
        attr.sample_period = ENDLESS_PERIOD;
    }
    plan->events[plan->count] = (struct planned_event){role, attr};
    return nt_pmu_encode(pmu, terms, &plan->events[plan->count++].attr, error);
}

static bool plan_core(struct pebs_plan *plan, const struct nt_pmu *pmu, const struct nt_settings *settings,
                      struct nt_error *error)
{
    const bool has_stores = nt_pmu_has(pmu, "events/mem-stores", NULL);
    const struct perf_event_attr attr = nt_hardware_event(settings, settings->rate / (1U + has_stores));
    if (nt_pmu_is_knights_landing()) {
        snprintf(plan->plan.scope, sizeof plan->plan.scope, "loads that miss L2");
        return plan_event(plan, pmu, L2_MISSES, "event=0x04,umask=0x04", attr, error);
    }
    snprintf(plan->plan.scope, sizeof plan->plan.scope, "loads of over %" PRIu64 " cycles%s",
             settings->min_latency, has_stores ? ", and stores" : "");
    char loads[48];
    snprintf(loads, sizeof loads, "mem-loads,ldlat=%" PRIu64, settings->min_latency);
    return (!nt_pmu_has(pmu, "events/mem-loads-aux", NULL) ||
            plan_event(plan, pmu, LEADER, "mem-loads-aux", attr, error)) &&
           plan_event(plan, pmu, LOADS, loads, attr, error) &&
           (!has_stores || plan_event(plan, pmu, STORES, "mem-stores", attr, error));
}

static struct nt_sampler_plan *pebs_plan(const struct nt_settings *settings, struct nt_error *error)
{
    struct pebs_plan *plan = nt_alloc(1, sizeof *plan);
    bool planned = plan || nt_fail(error, "out of memory");
    struct nt_pmu pmu;
    for (size_t i = 0; planned && i < NT_COUNT_OF(core_pmus); i++)
        planned = !find_sampling_core(core_pmus[i], &pmu) || plan_core(plan, &pmu, settings, error);
    if (planned && (plan->count > 0 || nt_fail(error, "the PMU has gone from " NT_PMU_ROOT)))
        return &plan->plan;
    nt_free(plan);
    return NULL;
}

static bool open_member(struct pebs_stream *pebs, const struct planned_event *planned, struct nt_error *error)
{
    const struct member *before = pebs->count > 0 ? &pebs->members[pebs->count - 1] : NULL;
    const struct nt_perf_target target = {.tid = pebs->hardware.tid,
                                          .cpu = -1,
                                          .leader =
                                              before && before->role == LEADER ? before->descriptor : -1};
    struct nt_perf_event other = {.attr = planned->attr};
    const bool owns_ring = planned->role != LEADER && !pebs->ring.ring.control;
    struct nt_perf_event *event = owns_ring ? &pebs->ring : &other;
    event->attr = planned->attr;
    if (!(owns_ring ? nt_perf_event_open_on(event, &target, nt_perf_ring_size(&event->attr), error)
                    : nt_perf_event_open_unmapped(event, &target, error)))
        return event->refusal == EOPNOTSUPP &&
               nt_fail(error, "the PMU cannot sample precisely; a virtual machine mostly hides PEBS");
    struct member *member = &pebs->members[pebs->count++];
    *member = (struct member){.role = planned->role, .descriptor = event->descriptor};
    if (nt_perf_descriptors_are_short(member->descriptor))
        return nt_fail(error, NT_PERF_FEW_DESCRIPTORS);
    if (planned->role == LEADER)
        return true;
    return (ioctl(member->descriptor, PERF_EVENT_IOC_ID, &member->id) == 0 &&
            (owns_ring ||
             ioctl(member->descriptor, PERF_EVENT_IOC_SET_OUTPUT, pebs->ring.descriptor) == 0)) ||
           nt_fail(error, "cannot give loads and stores one ring: %s", strerror(errno));
}

/** Gives the number of losses that no record has told of. */
static uint64_t destroy(struct pebs_stream *pebs)
{
    /* Backwards: a load event must not outlive its leader. */
    uint64_t lost = 0;
    while (pebs->count-- > 0) {
        const int descriptor = pebs->members[pebs->count].descriptor;
        if (pebs->ring.ring.control && descriptor == pebs->ring.descriptor)
            lost = nt_perf_event_close(&pebs->ring);
        else
            nt_perf_event_close_joined(&pebs->ring, descriptor);
    }
    nt_free(pebs);
    return lost;
}

static struct nt_stream *pebs_open(struct nt_sampler_plan *base, const struct nt_settings *settings,
                                   const struct nt_sampled_thread *thread, struct nt_error *error)
{
    const struct pebs_plan *plan = (const struct pebs_plan *)base;
    struct pebs_stream *pebs = nt_alloc(1, sizeof *pebs);
    if (!pebs) {
        nt_error_set(error, "out of memory");
        return NULL;
    }
    nt_hardware_stream_init(&pebs->hardware, &nt_pebs_sampler, settings, thread->tid);
    for (size_t i = 0; i < plan->count; i++) {
        if (!open_member(pebs, &plan->events[i], error)) {
            destroy(pebs);
            return NULL;
        }
    }
    pebs->hardware.stream.descriptor = pebs->ring.descriptor;
    return &pebs->hardware.stream;
}

static enum role role_of(const struct pebs_stream *pebs, uint64_t id)
{
    for (size_t i = 0; i < pebs->count; i++)
        if (pebs->members[i].id == id)
            return pebs->members[i].role;
    return LEADER;
}

static struct nt_hardware_sample decode(enum role role, const struct nt_perf_sample *sample)
{
    struct nt_hardware_sample access = {.address = sample->address,
                                        .source = nt_data_source_decode(sample->data_source)};
    /* The event knows better: some kernels call the stores of efficiency cores loads. */
    access.source.flags &= (uint16_t) ~(NT_ACCESS_LOAD | NT_ACCESS_STORE);
    access.source.flags |= role == STORES ? NT_ACCESS_STORE : NT_ACCESS_LOAD;
    if (role == L2_MISSES)
        access.source.level = NT_LEVEL_BEYOND_L2;
    if (role == LOADS)
        access.latency = (uint32_t)NT_MIN(sample->weight, UINT32_MAX);
    return access;
}

static void pebs_drain(struct nt_stream *stream, uint64_t horizon, const struct nt_sample_sink *sink)
{
    struct pebs_stream *pebs = (struct pebs_stream *)stream;
    struct nt_perf_sample sample;
    for (const struct perf_event_header *record;
         (record = nt_perf_event_peek(&pebs->ring, horizon, sink, &sample));
         nt_perf_ring_pop(&pebs->ring.ring, record)) {
        const enum role role = role_of(pebs, sample.id);
        /* The hardware counts every store, but only the slow ones among the few loads that it follows. By
         * their own period, stores would bury the loads; so they weigh as much as the loads of their time. */
        if (role == STORES)
            sample.period = pebs->load_period;
        else if (role != LEADER)
            pebs->load_period = sample.period;
        const struct nt_hardware_sample access = decode(role, &sample);
        if (role != LEADER)
            nt_hardware_deliver(&pebs->hardware, record, &sample, &access, sink);
    }
    nt_hardware_end_drain(&pebs->hardware, horizon, sink);
}

static void pebs_close(struct nt_stream *stream, uint64_t *tallies)
{
    tallies[NT_TALLY_LOST_RING_FULL] += destroy((struct pebs_stream *)stream);
}

const struct nt_sampler nt_pebs_sampler = {.name = "pebs",
                                           .unit = NT_UNIT_ACCESSES,
                                           .is_offered = pebs_is_offered,
                                           .plan = pebs_plan,
                                           .open = pebs_open,
                                           .drain = pebs_drain,
                                           .close = pebs_close};
