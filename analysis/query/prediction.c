#include "query/prediction.h"

#include "base/text.h"
#include "query/assumptions.h"
#include "query/elimination.h"
#include "query/windows.h"

#include <inttypes.h>
#include <string.h>

enum {
    FLAGS_OF_RECORDED_MACHINE = NT_ACCESS_NODE_INFERRED | NT_ACCESS_PAGE_MOVED | NT_ACCESS_REMOTE
};

struct nt_prediction {
    const struct nt_dataset *recorded;
    struct nt_machine *machine;
    struct nt_seating seating;
    struct nt_assumptions assumptions;
    /**
     * Has its own strings, hosts, processes and threads, and shares the other tables with the recorded one.
     */
    struct nt_catalog catalog;
    struct nt_dataset dataset;
    struct nt_page_map *pages; /**< Of `mapped_process`, like the next two; or NULL. */
    struct nt_elimination elimination;
    bool on_one_node; /**< All its threads. */
    uint32_t mapped_process;
    struct nt_windows *windows; /**< NULL if the run has none. */
};

/** One pass over a thread's samples. */
struct replay {
    struct nt_prediction *prediction;
    uint32_t thread;
    nt_sample_visitor *visit;
    void *context;
};

static bool read_recorded(struct replay *replay, nt_sample_visitor *visit, struct nt_error *error)
{
    const struct nt_sample_source *source = &replay->prediction->recorded->source;
    return source->read(source->state, replay->thread, visit, replay, error);
}

static void collect_touch(void *context, const struct nt_sample *sample)
{
    const struct replay *replay = context;
    if (sample->touch)
        nt_page_map_add(replay->prediction->pages, replay->thread, sample);
    if (nt_sample_has_page(sample))
        nt_elimination_add(&replay->prediction->elimination, sample);
}

static uint16_t node_of_thread(const struct nt_prediction *prediction, uint32_t thread)
{
    return nt_machine_local_node(prediction->machine, prediction->seating.cpus[thread]);
}

/** A thread that cannot be read to its end is reported when its own turn comes. */
static void map_process(struct nt_prediction *prediction, uint32_t process)
{
    if (prediction->pages && prediction->mapped_process == process)
        return;
    nt_page_map_destroy(prediction->pages);
    prediction->pages =
        nt_page_map_create(&prediction->catalog, process, prediction->assumptions.scenario.page_size);
    prediction->mapped_process = process;
    const struct nt_thread_rows rows = nt_threads_of_process(&prediction->catalog, process);
    nt_elimination_begin_process(&prediction->elimination, process);
    prediction->on_one_node = true;
    struct nt_error ignored;
    for (uint32_t thread = rows.first; thread < rows.end; thread++) {
        prediction->on_one_node &=
            node_of_thread(prediction, thread) == node_of_thread(prediction, rows.first);
        if (prediction->catalog.threads.items[thread].touches > 0 || prediction->elimination.possible)
            read_recorded(&(struct replay){.prediction = prediction, .thread = thread}, collect_touch,
                          &ignored);
    }
    nt_page_map_finish(prediction->pages);
}

static void collect_window(void *context, const struct nt_sample *sample)
{
    const struct replay *replay = context;
    nt_windows_add(replay->prediction->windows, replay->thread, sample);
}

static void map_windows(struct nt_prediction *prediction)
{
    prediction->windows = nt_windows_create(prediction->recorded->catalog);
    if (!prediction->windows)
        return;
    struct nt_error ignored;
    for (uint32_t thread = 0; thread < prediction->catalog.threads.count; thread++)
        read_recorded(&(struct replay){.prediction = prediction, .thread = thread}, collect_window, &ignored);
    nt_windows_finish(prediction->windows);
}

static uint8_t level_anywhere(uint8_t level)
{
    const bool is_memory = level == NT_LEVEL_LOCAL_DRAM || level == NT_LEVEL_REMOTE_DRAM ||
                           level == NT_LEVEL_CXL || level == NT_LEVEL_PERSISTENT;
    return is_memory ? NT_LEVEL_BEYOND_L3 : level == NT_LEVEL_REMOTE_CACHE ? NT_LEVEL_BEYOND_L2 : level;
}

/** For a page of the process's own, the lack of a touch may leave no doubt. */
static struct nt_claim claim_own_page(struct nt_prediction *prediction, const struct nt_sample *sample)
{
    const struct nt_claim claim = nt_page_map_find(prediction->pages, sample);
    if (claim.evidence || !nt_object_is_heap_or_static(&prediction->catalog, sample->object))
        return claim;
    const struct nt_elimination *elimination = &prediction->elimination;
    const bool decided = prediction->on_one_node || nt_elimination_decides(elimination, sample->object);
    return decided ? (struct nt_claim){.evidence = NT_EVIDENCE_PATTERN, .thread = elimination->thread}
                   : claim;
}

static void place_page(const struct replay *replay, struct nt_sample *sample)
{
    struct nt_prediction *prediction = replay->prediction;
    const struct nt_catalog *catalog = &prediction->catalog;
    const struct nt_seating *seating = &prediction->seating;
    const uint32_t user = catalog->threads.items[replay->thread].process;
    uint32_t toucher = user;
    const struct nt_claim claim = nt_sample_is_in_window(catalog, sample)
                                      ? nt_windows_find(prediction->windows, &toucher, sample)
                                      : claim_own_page(prediction, sample);
    /* Ranks that the scenario puts on different hosts would not share the window. */
    if (!claim.evidence || seating->hosts[toucher] != seating->hosts[user])
        return;
    sample->node = node_of_thread(prediction, nt_threads_of_process(catalog, toucher).first + claim.thread);
    if (claim.evidence != NT_EVIDENCE_EXACT)
        sample->flags |= NT_ACCESS_NODE_INFERRED;
}

static void predict_sample(void *context, const struct nt_sample *recorded)
{
    const struct replay *replay = context;
    struct nt_sample sample = *recorded;
    sample.cpu = replay->prediction->seating.cpus[replay->thread];
    sample.node = NT_NO_NODE;
    sample.flags &= (uint16_t)~FLAGS_OF_RECORDED_MACHINE;
    sample.level = level_anywhere(sample.level);
    sample.latency = 0;
    if (nt_sample_has_page(&sample))
        place_page(replay, &sample);
    replay->visit(replay->context, &sample);
}

static bool read_predicted(void *state, uint32_t thread, nt_sample_visitor *visit, void *context,
                           struct nt_error *error)
{
    struct nt_prediction *prediction = state;
    map_process(prediction, prediction->catalog.threads.items[thread].process);
    return read_recorded(&(struct replay){prediction, thread, visit, context}, predict_sample, error);
}

/** Takes @p text over. */
static nt_string keep(struct nt_catalog *catalog, char *text)
{
    const nt_string string = nt_catalog_intern(catalog, text);
    nt_free(text);
    return string;
}

static void derive_catalog(struct nt_catalog *catalog, const struct nt_catalog *recorded,
                           const struct nt_seating *seating)
{
    *catalog = *recorded;
    catalog->strings = (struct nt_interner){0};
    memset(&catalog->hosts, 0, sizeof catalog->hosts);
    memset(&catalog->processes, 0, sizeof catalog->processes);
    memset(&catalog->threads, 0, sizeof catalog->threads);
    for (nt_string string = 1; string <= recorded->strings.keys.count; string++)
        nt_interner_add_text(&catalog->strings, nt_catalog_text(recorded, string));
    for (uint32_t host = 0; host < seating->host_count; host++)
        NT_VEC_PUSH(&catalog->hosts)->name = keep(catalog, nt_text_format("predicted host %" PRIu32, host));
    for (size_t i = 0; i < recorded->processes.count; i++) {
        *NT_VEC_PUSH(&catalog->processes) = recorded->processes.items[i];
        catalog->processes.items[i].host = seating->hosts[i];
    }
    for (size_t i = 0; i < recorded->threads.count; i++) {
        *NT_VEC_PUSH(&catalog->threads) = recorded->threads.items[i];
        catalog->threads.items[i].affinity = keep(catalog, nt_text_format("%" PRIu32, seating->cpus[i]));
    }
}

struct nt_prediction *nt_prediction_create(const struct nt_dataset *recorded,
                                           const struct nt_scenario *scenario, struct nt_error *error)
{
    struct nt_machine *machine = nt_machine_load(scenario->machine, error);
    if (!machine)
        return NULL;
    struct nt_prediction *prediction = nt_alloc(1, sizeof *prediction);
    prediction->recorded = recorded;
    prediction->machine = machine;
    struct nt_dataset *dataset = &prediction->dataset;
    *dataset = (struct nt_dataset){.catalog = &prediction->catalog,
                                   .source = {read_predicted, prediction},
                                   .assumptions = &prediction->assumptions};
    *NT_VEC_PUSH(&dataset->machines) = machine;
    if (!nt_seating_init(&prediction->seating, recorded->catalog, machine, scenario, error)) {
        nt_prediction_destroy(prediction);
        return NULL;
    }
    for (uint32_t host = 0; host < prediction->seating.host_count; host++)
        *NT_VEC_PUSH(&dataset->host_machines) = machine;
    derive_catalog(&prediction->catalog, recorded->catalog, &prediction->seating);
    nt_assumptions_init(&prediction->assumptions, scenario, recorded->catalog, machine, &prediction->seating);
    nt_elimination_init(&prediction->elimination, &prediction->catalog);
    map_windows(prediction);
    return prediction;
}

void nt_prediction_destroy(struct nt_prediction *prediction)
{
    if (!prediction)
        return;
    nt_page_map_destroy(prediction->pages);
    nt_elimination_deinit(&prediction->elimination);
    nt_windows_destroy(prediction->windows);
    nt_dataset_deinit(&prediction->dataset);
    nt_interner_free(&prediction->catalog.strings);
    NT_VEC_FREE(&prediction->catalog.hosts);
    NT_VEC_FREE(&prediction->catalog.processes);
    NT_VEC_FREE(&prediction->catalog.threads);
    nt_assumptions_deinit(&prediction->assumptions);
    nt_seating_deinit(&prediction->seating);
    nt_free(prediction);
}

const struct nt_dataset *nt_prediction_dataset(const struct nt_prediction *prediction)
{
    return &prediction->dataset;
}

uint32_t nt_prediction_cpu(const struct nt_prediction *prediction, uint32_t thread)
{
    return prediction->seating.cpus[thread];
}
