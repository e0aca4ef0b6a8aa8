#include "runtime/observations.h"

#include "base/loader.h"
#include "base/page.h"
#include "decode/unwind.h"
#include "inspect/access.h"

enum {
    UNWINDER_CACHE = 8192,
    DEEPEST_SAMPLE_STACK = 64,
    DEEPEST_FAULT_STACK = 12,
};

bool nt_observations_init(struct nt_observations *observations, struct nt_address_space *space)
{
    const struct nt_process_image image = nt_address_space_image(space);
    *observations = (struct nt_observations){
        .space = space,
        .blamer = nt_blamer_create(&image),
        .unwinder = nt_unwinder_create(&image, UNWINDER_CACHE),
        .scratch = nt_alloc(1, sizeof(struct nt_perf_scratch)),
    };
    return observations->blamer && observations->unwinder && observations->scratch;
}

void nt_observations_deinit(struct nt_observations *observations)
{
    nt_blamer_destroy(observations->blamer);
    nt_unwinder_destroy(observations->unwinder);
    nt_free(observations->scratch);
    NT_VEC_FREE(&observations->list);
    NT_VEC_FREE(&observations->codes);
    NT_VEC_FREE(&observations->pages);
    NT_VEC_FREE(&observations->page_nodes);
}

void nt_observations_clear(struct nt_observations *observations)
{
    observations->list.count = observations->codes.count = 0;
}

void nt_observations_forget_code(struct nt_observations *observations)
{
    nt_blamer_forget(observations->blamer);
    nt_unwinder_forget(observations->unwinder);
}

static void add_code(struct nt_observations *observations, struct nt_observation *observation, uint64_t ip)
{
    const nt_code code = nt_address_space_code(observations->space, ip);
    if (NT_VEC_APPEND(&observations->codes, code))
        observation->depth++;
}

/** Adds the callers of the interrupted code, without the frames of our own trampolines. */
static void add_callers(struct nt_observations *observations, struct nt_observation *observation,
                        const struct nt_raw_sample *raw)
{
    uint64_t ips[DEEPEST_SAMPLE_STACK];
    const size_t capacity = raw->kind == NT_RAW_FAULT ? DEEPEST_FAULT_STACK : DEEPEST_SAMPLE_STACK;
    const size_t count = nt_unwinder_walk(observations->unwinder, raw->registers, &raw->stack, ips, capacity);
    for (size_t i = 1; i < count; i++)
        if (!nt_address_range_holds(nt_loader_own_image(), ips[i]))
            add_code(observations, observation, ips[i]);
}

/** Faults of our own making, of MPI's start and of fetching code place none of the program's data. */
static bool is_of_interest(const struct nt_observations *observations, const struct nt_raw_sample *raw)
{
    const struct nt_thread *thread = observations->thread;
    return raw->registers && !nt_address_range_holds(nt_loader_own_image(), raw->registers->ip) &&
           raw->address / NT_PAGE_SIZE != raw->registers->ip / NT_PAGE_SIZE &&
           (raw->time < atomic_load(&thread->starting_mpi_from) ||
            raw->time > atomic_load(&thread->starting_mpi_until));
}

static void decode(struct nt_observations *observations, struct nt_observation *observation,
                   const struct nt_raw_sample *raw)
{
    struct nt_sample_record *record = &observation->record;
    const bool is_fault = raw->kind == NT_RAW_FAULT;
    if (raw->kernel_ip && !is_fault)
        add_code(observations, observation, raw->kernel_ip);
    if (!raw->registers || (observation->depth > 0 && raw->stack.size == 0))
        return;
    const uint64_t ip =
        nt_access_decode(observations->blamer, raw, observations->thread->identity.fs_base, record);
    const bool in_sized_area = record->address >> NT_HUGE_PAGE_SHIFT == observations->sized_area;
    const uint64_t page_size = raw->page_size  ? raw->page_size
                               : in_sized_area ? observations->size_in_area
                                               : 0;
    if (is_fault)
        record->size = nt_size_code(page_size);
    add_code(observations, observation, ip);
    if (raw->stack.size > 0)
        add_callers(observations, observation, raw);
}

static void decode_access(struct nt_observations *observations, struct nt_observation *observation,
                          const struct nt_raw_sample *raw)
{
    add_code(observations, observation, nt_access_decode(observations->blamer, raw, 0, &observation->record));
    if (!raw->registers || raw->stack.size == 0)
        return;
    if (raw->kernel_ip)
        add_code(observations, observation, raw->registers->ip);
    add_callers(observations, observation, raw);
}

static void take(void *context, const struct nt_raw_sample *raw)
{
    struct nt_observations *observations = context;
    const bool is_sample = raw->kind == NT_RAW_STALL || raw->kind == NT_RAW_ACCESS;
    observations->sampled |= is_sample;
    struct nt_observation *observation = NT_VEC_PUSH(&observations->list);
    if (!observation) {
        observations->space->recorder->tallies[is_sample ? NT_TALLY_LOST_NO_MEMORY : NT_TALLY_LOST_FAULTS]++;
        return;
    }
    *observation = (struct nt_observation){
        .kind = raw->kind == NT_RAW_FAULT && !is_of_interest(observations, raw) ? NT_RAW_UNUSED : raw->kind,
        .record = nt_access_as_sampled(raw),
        .in_kernel = raw->kernel_ip != 0,
        .faults = raw->faults,
        .system_time = raw->system_time,
        .first_code = (uint32_t)observations->codes.count,
    };
    if (observation->kind == NT_RAW_ACCESS)
        decode_access(observations, observation, raw);
    else if (observation->kind != NT_RAW_UNUSED)
        decode(observations, observation, raw);
}

/** Pages of one size come in whole areas, so the size holds for the last fault and for the next ones. */
static void learn_page_size(void *context, uint64_t address, uint64_t size)
{
    struct nt_observations *observations = context;
    observations->sized_area = address >> NT_HUGE_PAGE_SHIFT;
    observations->size_in_area = size;
    if (observations->list.count == observations->first_of_stream)
        return;
    struct nt_sample_record *last = &observations->list.items[observations->list.count - 1].record;
    if (last->address >> NT_HUGE_PAGE_SHIFT == observations->sized_area)
        last->size = nt_size_code(size);
}

void nt_observations_drain(struct nt_observations *observations, struct nt_stream *stream,
                           const struct nt_thread *thread, uint64_t horizon)
{
    observations->thread = thread;
    observations->first_of_stream = observations->list.count;
    observations->size_in_area = 0;
    const struct nt_sample_sink sink = {take, learn_page_size, observations,
                                        observations->space->recorder->tallies, observations->scratch};
    stream->sampler->drain(stream, horizon, &sink);
}

static bool has_page(const struct nt_observation *observation)
{
    return observation->kind != NT_RAW_UNUSED && nt_access_has_page(&observation->record);
}

void nt_observations_locate(struct nt_observations *observations, const struct nt_numa_nodes *nodes)
{
    if (!NT_VEC_RESERVE(&observations->pages, observations->list.count) ||
        !NT_VEC_RESERVE(&observations->page_nodes, observations->list.count))
        return;
    size_t count = 0;
    NT_VEC_EACH (observation, &observations->list)
        if (has_page(observation))
            observations->pages.items[count++] = (void *)(nt_page_start(observation->record.address));
    nt_numa_nodes_of_pages(nodes, observations->pages.items, count, observations->page_nodes.items);
    const int *node = observations->page_nodes.items;
    NT_VEC_EACH (observation, &observations->list) {
        if (has_page(observation)) {
            observation->record.node = *node >= 0 && *node < NT_NO_NODE ? (uint16_t)*node : NT_NO_NODE;
            node++;
        }
    }
}
