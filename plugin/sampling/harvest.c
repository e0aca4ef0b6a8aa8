#include "sampling/harvest.h"

#include "base/clock.h"
#include "base/page.h"

#include <string.h>

enum {
    PAGES_PER_QUERY = 512,
    PUBLIC_FLAGS = NUMATRACE_SAMPLE_ADDRESSED | NUMATRACE_SAMPLE_LOAD | NUMATRACE_SAMPLE_STORE |
                   NUMATRACE_SAMPLE_INFERRED,
};

#define SAME(public, own) \
    _Static_assert((int)NUMATRACE_##public == (int)NT_##own, "the public numbers are the stored ones")
SAME(SAMPLE_ADDRESSED, ACCESS_ADDRESSED);
SAME(SAMPLE_LOAD, ACCESS_LOAD);
SAME(SAMPLE_STORE, ACCESS_STORE);
SAME(SAMPLE_INFERRED, ACCESS_ADDRESS_INFERRED);
SAME(UNIT_ACCESSES, UNIT_ACCESSES);
SAME(LEVEL_BEYOND_L3, LEVEL_COUNT - 1);

bool nt_harvest_init(struct nt_harvest *harvest)
{
    nt_address_space_init(&harvest->space, NULL, false);
    nt_numa_nodes_init(&harvest->nodes, NULL); /* If it fails, each sample says that its node is unknown. */
    const struct nt_process_image image = nt_address_space_image(&harvest->space);
    harvest->blamer = nt_blamer_create(&image);
    harvest->scratch = nt_alloc(1, sizeof *harvest->scratch);
    return harvest->blamer && harvest->scratch;
}

void nt_harvest_deinit(struct nt_harvest *harvest)
{
    NT_VEC_FREE(&harvest->pending);
    NT_VEC_FREE(&harvest->delivered);
    NT_VEC_FREE(&harvest->pointers);
    nt_free(harvest->scratch);
    nt_blamer_destroy(harvest->blamer);
    nt_numa_nodes_deinit(&harvest->nodes);
    nt_address_space_deinit(&harvest->space);
}

uint64_t nt_harvest_begin_round(struct nt_harvest *harvest)
{
    const uint64_t now = nt_now();
    nt_address_space_begin_round(&harvest->space, now, 0, 0);
    return now;
}

static int32_t node_of_cpu(const struct nt_numa_nodes *nodes, uint32_t cpu)
{
    return cpu < nodes->of_cpus.count && nodes->of_cpus.items[cpu] != NT_NO_NODE ? nodes->of_cpus.items[cpu]
                                                                                 : -1;
}

/** Nothing tells us of dlclose(). A look-up reads the mappings again when they are old, and so finds out. */
static void follow_code(struct nt_harvest *harvest, uint64_t ip)
{
    nt_address_space_data(&harvest->space, ip);
    if (harvest->space.code_changed)
        nt_blamer_forget(harvest->blamer);
    harvest->space.code_changed = false;
}

static void take(void *context, const struct nt_raw_sample *raw)
{
    struct nt_harvest *harvest = context;
    if (raw->kind != NT_RAW_STALL && raw->kind != NT_RAW_ACCESS)
        return;
    harvest->sampled = true;
    follow_code(harvest, raw->registers ? raw->registers->ip : raw->ip);
    struct nt_sample_record record = nt_access_as_sampled(raw);
    const uint64_t ip = nt_access_decode(harvest->blamer, raw, harvest->thread->fs_base, &record);
    const struct numatrace_sample sample = {
        .time = record.time,
        .ip = ip,
        .address = record.flags & NT_ACCESS_ADDRESSED ? record.address : 0,
        .weight = record.weight,
        .thread = harvest->thread->tid,
        .cpu = record.cpu == NT_NO_CPU ? -1 : (int32_t)record.cpu,
        .cpu_node = node_of_cpu(&harvest->nodes, record.cpu),
        .page_node = -1,
        .flags = record.flags & PUBLIC_FLAGS,
        .level = record.level,
        .latency = record.latency,
    };
    if (!NT_VEC_APPEND(&harvest->pending, (struct nt_harvested){sample, nt_access_has_page(&record)}))
        harvest->tallies[NT_TALLY_LOST_NO_MEMORY]++;
}

void nt_harvest_drain(struct nt_harvest *harvest, struct nt_stream *stream,
                      const struct nt_sampled_thread *thread, uint64_t horizon)
{
    harvest->thread = thread;
    const struct nt_sample_sink sink = {
        .take = take, .context = harvest, .tallies = harvest->tallies, .scratch = harvest->scratch};
    stream->sampler->drain(stream, horizon, &sink);
}

/** For at most PAGES_PER_QUERY samples. */
static void locate(const struct nt_numa_nodes *nodes, struct nt_harvested *items, size_t count)
{
    void *pages[PAGES_PER_QUERY];
    int found[PAGES_PER_QUERY];
    size_t asked = 0;
    for (size_t i = 0; i < count; i++)
        if (items[i].has_page)
            pages[asked++] = (void *)nt_page_start(items[i].sample.address);
    nt_numa_nodes_of_pages(nodes, pages, asked, found);
    const int *node = found;
    for (size_t i = 0; i < count; i++) {
        if (items[i].has_page) {
            items[i].sample.page_node = NT_MAX(*node, -1);
            node++;
        }
    }
}

struct numatrace_batch nt_harvest_take(struct nt_harvest *harvest, enum nt_unit unit)
{
    nt_harvested_list list = harvest->pending;
    harvest->pending = harvest->delivered;
    harvest->pending.count = 0;
    harvest->delivered = list;
    if (!NT_VEC_RESERVE(&harvest->pointers, list.count)) {
        harvest->tallies[NT_TALLY_LOST_NO_MEMORY] += list.count;
        list.count = 0;
    }
    for (size_t i = 0; i < list.count; i++)
        harvest->pointers.items[i] = &list.items[i].sample;
    for (size_t first = 0; first < list.count; first += PAGES_PER_QUERY)
        locate(&harvest->nodes, list.items + first, NT_MIN(list.count - first, (size_t)PAGES_PER_QUERY));

    struct numatrace_batch batch = {.samples = harvest->pointers.items,
                                    .count = list.count,
                                    .unit = unit,
                                    .lost_to_full_buffers = harvest->tallies[NT_TALLY_LOST_RING_FULL],
                                    .lost_to_throttling = harvest->tallies[NT_TALLY_LOST_THROTTLED]};
    for (enum nt_tally tally = 0; tally < NT_TALLY_FIRST_OTHER; tally++)
        batch.lost += harvest->tallies[tally];
    memset(harvest->tallies, 0, sizeof harvest->tallies);
    return batch;
}
