#include "samplers/bandwidth.h"

#include "base/clock.h"
#include "base/file.h"
#include "samplers/perf_event.h"
#include "samplers/pmu.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE = 64,
    HALF_LINE = 32,
    MOST_PARTS = 2,
    FABRIC_CHANNELS = 8
};

/** A way to count a kind of controller. */
struct recipe {
    const char *pmu; /**< Its name, or the start of its numbered names. */
    const char *label;
    const char *memory;
    unsigned bytes; /**< Per count. */
    const char *reads[MOST_PARTS];
    const char *writes[MOST_PARTS];
    bool (*applies)(void); /**< For events without a name, if the PMU's own name does not settle it. */
};

/* For each kind of memory the first that fits is used, so that nothing is counted twice. */
static const struct recipe recipes[] = {
    {"uncore_imc", "imc", "DRAM", LINE, {"cas_count_read"}, {"cas_count_write"}, NULL},
    {"uncore_imc",
     "imc",
     "DRAM",
     LINE,
     {"cas_count_read_sch0", "cas_count_read_sch1"},
     {"cas_count_write_sch0", "cas_count_write_sch1"},
     NULL},
    {"uncore_imc", "imc", "DRAM", LINE, {"data_reads"}, {"data_writes"}, NULL},
    {"uncore_imc_free_running", "imc", "DRAM", LINE, {"data_read"}, {"data_write"}, NULL},
    {"uncore_imc",
     "imc",
     "DRAM",
     LINE,
     {"event=0x03,umask=0x01"},
     {"event=0x03,umask=0x02"},
     nt_pmu_is_knights_landing},
    {"uncore_edc_eclk", "edc", "HBM", LINE, {"event=0x01,umask=0x01"}, {"event=0x02,umask=0x01"}, NULL},
    {"uncore_hbm", "hbm", "HBM", HALF_LINE, {"event=0x05,umask=0xcf"}, {"event=0x05,umask=0xf0"}, NULL},
    {"amd_umc", "umc", "DRAM", LINE, {"event=0x0a,rdwrmask=1"}, {"event=0x0a,rdwrmask=2"}, NULL},
};

/** As read() gives it. */
struct count {
    uint64_t value;
    uint64_t enabled;
    uint64_t running;
};

struct counter {
    struct perf_event_attr attr;
    uint32_t cpu;
    int descriptor;
    unsigned bytes;
    bool writes;
    size_t source;
    size_t total; /**< A source too. */
    struct count last;
};

struct nt_bandwidth {
    NT_VEC(struct nt_bandwidth_source) sources;
    NT_VEC(struct nt_traffic) traffic; /**< By source. */
    NT_VEC(struct counter) counters;
    bool out_of_memory;
    uint64_t read_at;
};

static uint32_t socket_of(uint32_t cpu)
{
    char path[80];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/topology/physical_package_id", cpu);
    long socket;
    return nt_file_read_number(path, &socket) && socket > 0 ? (uint32_t)socket : 0;
}

static size_t add_source(struct nt_bandwidth *bandwidth, struct nt_bandwidth_source source)
{
    /* A socket of several dies has like controllers on each, which then count as one. */
    NT_VEC_EACH (known, &bandwidth->sources)
        if (known->socket == source.socket && strcmp(known->name, source.name) == 0 &&
            strcmp(known->memory, source.memory) == 0)
            return (size_t)(known - bandwidth->sources.items);
    bandwidth->out_of_memory |=
        !NT_VEC_APPEND(&bandwidth->sources, source) || !NT_VEC_PUSH(&bandwidth->traffic);
    return bandwidth->sources.count - 1;
}

/** Encodes the events of @p recipe, and gives their number; 0 if the PMU lacks one. */
static size_t encode(const struct nt_pmu *pmu, const struct recipe *recipe, struct counter *counters)
{
    size_t count = 0;
    for (size_t i = 0; i < (size_t)2 * MOST_PARTS; i++) {
        const bool writes = i >= MOST_PARTS;
        const char *terms = (writes ? recipe->writes : recipe->reads)[i % MOST_PARTS];
        if (!terms)
            continue;
        counters[count] = (struct counter){
            .attr = {.size = sizeof(struct perf_event_attr),
                     .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING},
            .descriptor = -1,
            .bytes = recipe->bytes,
            .writes = writes};
        if (!nt_pmu_encode(pmu, terms, &counters[count++].attr, NULL))
            return 0;
    }
    return count;
}

/** Adds the controller of that @p number on each socket that the PMU of that @p name covers. */
static void add_controller(struct nt_bandwidth *bandwidth, const char *name, const struct recipe *recipe,
                           uint32_t number)
{
    struct nt_pmu pmu;
    struct counter counters[2 * MOST_PARTS];
    const size_t count = nt_pmu_find(NT_PMU_ROOT, name, &pmu) ? encode(&pmu, recipe, counters) : 0;
    nt_numbers cpus = {0};
    if (count > 0)
        nt_pmu_cpus(&pmu, "cpumask", &cpus);
    NT_VEC_EACH (cpu, &cpus) {
        struct nt_bandwidth_source source = {
            .memory = recipe->memory, .socket = socket_of(*cpu), .undivided = !recipe->writes[0]};
        const size_t total = add_source(bandwidth, source);
        snprintf(source.name, sizeof source.name, "%s %u", recipe->label, number);
        const size_t own = add_source(bandwidth, source);
        for (struct counter *counter = counters; counter < counters + count; counter++) {
            counter->cpu = *cpu;
            counter->source = own;
            counter->total = total;
            bandwidth->out_of_memory |= !NT_VEC_APPEND(&bandwidth->counters, *counter);
        }
    }
    NT_VEC_FREE(&cpus);
}

static bool counts_memory(const struct nt_bandwidth *bandwidth, const char *memory)
{
    NT_VEC_EACH (source, &bandwidth->sources)
        if (strcmp(source->memory, memory) == 0)
            return true;
    return false;
}

static void follow_recipe(struct nt_bandwidth *bandwidth, const struct recipe *recipe)
{
    nt_numbers numbers = {0};
    bandwidth->out_of_memory |= !nt_pmu_list(NT_PMU_ROOT, recipe->pmu, &numbers);
    if (numbers.count == 0)
        add_controller(bandwidth, recipe->pmu, recipe, 0);
    NT_VEC_EACH (number, &numbers) {
        char name[48];
        snprintf(name, sizeof name, "%s_%u", recipe->pmu, *number);
        add_controller(bandwidth, name, recipe, *number);
    }
    NT_VEC_FREE(&numbers);
}

/** Zen 4 gave the fabric's events other meanings, and a kernel older than the processor does not show it. */
static bool is_zen_up_to_3(struct nt_processor processor)
{
    return processor.family == 0x17 ||
           (processor.family == 0x19 && processor.model < 0x60 && processor.model >> 4 != 1);
}

static void add_fabric_channels(struct nt_bandwidth *bandwidth)
{
    for (uint32_t channel = 0; channel < FABRIC_CHANNELS; channel++) {
        char terms[32];
        snprintf(terms, sizeof terms, "event=%u,umask=0x38", 0x07 + 0x40 * channel);
        const struct recipe recipe = {.label = "channel", .memory = "DRAM", .bytes = LINE, .reads = {terms}};
        add_controller(bandwidth, "amd_df", &recipe, channel);
    }
}

static void find_counters(struct nt_bandwidth *bandwidth)
{
    for (const struct recipe *recipe = recipes; recipe < recipes + NT_COUNT_OF(recipes); recipe++)
        if (!counts_memory(bandwidth, recipe->memory) && (!recipe->applies || recipe->applies()))
            follow_recipe(bandwidth, recipe);
    struct nt_pmu fabric;
    if (!counts_memory(bandwidth, "DRAM") && nt_pmu_find(NT_PMU_ROOT, "amd_df", &fabric) &&
        is_zen_up_to_3(nt_processor_identify()))
        add_fabric_channels(bandwidth);
}

static bool open_counter(struct counter *counter, struct nt_error *error)
{
    struct nt_perf_event event = {.attr = counter->attr};
    const struct nt_perf_target target = {
        .tid = -1, .cpu = (int)counter->cpu, .leader = -1, .unfiltered = true};
    if (!nt_perf_event_open_unmapped(&event, &target, error))
        return event.refusal == EACCES && nt_perf_paranoia() > 0 &&
               nt_fail(error, "it needs CAP_PERFMON or `sysctl kernel.perf_event_paranoid=0`");
    counter->descriptor = event.descriptor;
    return !nt_perf_descriptors_are_short(counter->descriptor) || nt_fail(error, NT_PERF_FEW_DESCRIPTORS);
}

static bool start(struct nt_bandwidth *bandwidth, struct nt_error *error)
{
    if (bandwidth->out_of_memory)
        return nt_fail(error, "out of memory");
    if (bandwidth->counters.count == 0)
        return nt_fail(error, "this machine shows no counters of its memory controllers");
    NT_VEC_EACH (counter, &bandwidth->counters)
        if (!open_counter(counter, error))
            return false;
    /* Opening takes a while, and the first interval must be the same for all. */
    uint64_t duration;
    nt_bandwidth_read(bandwidth, &duration);
    return true;
}

struct nt_bandwidth *nt_bandwidth_open(bool *offered, struct nt_error *error)
{
    struct nt_bandwidth *bandwidth = nt_alloc(1, sizeof *bandwidth);
    if (bandwidth)
        find_counters(bandwidth);
    if (offered)
        *offered = bandwidth && bandwidth->counters.count > 0;
    if (bandwidth ? start(bandwidth, error) : nt_fail(error, "out of memory"))
        return bandwidth;
    nt_bandwidth_close(bandwidth);
    return NULL;
}

void nt_bandwidth_close(struct nt_bandwidth *bandwidth)
{
    if (!bandwidth)
        return;
    NT_VEC_EACH (counter, &bandwidth->counters)
        if (counter->descriptor >= 0)
            close(counter->descriptor);
    NT_VEC_FREE(&bandwidth->counters);
    NT_VEC_FREE(&bandwidth->traffic);
    NT_VEC_FREE(&bandwidth->sources);
    nt_free(bandwidth);
}

const struct nt_bandwidth_source *nt_bandwidth_sources(const struct nt_bandwidth *bandwidth, size_t *count)
{
    *count = bandwidth->sources.count;
    return bandwidth->sources.items;
}

static uint64_t bytes_since_last_reading(struct counter *counter)
{
    const struct count last = counter->last;
    struct count now;
    if (read(counter->descriptor, &now, sizeof now) != sizeof now)
        return NT_TRAFFIC_UNKNOWN;
    counter->last = now;
    if (now.running == last.running)
        return NT_TRAFFIC_UNKNOWN;
    const double scale = (double)(now.enabled - last.enabled) / (double)(now.running - last.running);
    return (uint64_t)((double)(now.value - last.value) * scale) * counter->bytes;
}

static void add_bytes(struct nt_traffic *traffic, bool writes, uint64_t bytes)
{
    if (bytes == NT_TRAFFIC_UNKNOWN)
        *traffic = (struct nt_traffic){NT_TRAFFIC_UNKNOWN, NT_TRAFFIC_UNKNOWN};
    else if (traffic->read != NT_TRAFFIC_UNKNOWN)
        *(writes ? &traffic->written : &traffic->read) += bytes;
}

const struct nt_traffic *nt_bandwidth_read(struct nt_bandwidth *bandwidth, uint64_t *duration)
{
    const uint64_t now = nt_now();
    *duration = now - bandwidth->read_at;
    bandwidth->read_at = now;
    struct nt_traffic *traffic = bandwidth->traffic.items;
    memset(traffic, 0, bandwidth->traffic.count * sizeof *traffic);
    NT_VEC_EACH (counter, &bandwidth->counters) {
        const uint64_t bytes = bytes_since_last_reading(counter);
        add_bytes(&traffic[counter->source], counter->writes, bytes);
        add_bytes(&traffic[counter->total], counter->writes, bytes);
    }
    return traffic;
}
