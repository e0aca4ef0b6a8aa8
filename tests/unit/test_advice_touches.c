/* Advice on made-up runs whose first touches are missing, few or misleading. */
#include "advise/remedies.h"
#include "render/advice.h"
#include "support/memory_run.h"
#include "support/unit.h"

#define MIB (UINT64_C(1) << 20)
#define BASE (UINT64_C(1) << 40)
#define SECOND UINT64_C(1000000000)
#define TWO_NODES "package:2 numa:1 core:2 pu:1"

enum {
    PAGE = 4096,
    SAMPLES = 100 /* Of each thread, in each sweep. */
};

struct array {
    uint32_t object;
    uint64_t address, bytes;
    uint64_t block; /**< The size of each of its blocks. */
};

static struct nt_memory_run run;
static uint32_t team, fill_frame, use_frame;
static char *plan;
static bool in_doubt;

static void begin(const char *sampler)
{
    nt_memory_run_init(&run, 1);
    run.catalog.processes.items[0].sampler = nt_catalog_intern(&run.catalog, sampler);
    fill_frame = NT_STACK(&run, "fill app.c 7");
    use_frame = NT_STACK(&run, "sweep app.c 9");
    team = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", use_frame);
}

static struct array allocate(const char *site, uint64_t bytes)
{
    const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, site), bytes);
    return (struct array){object, BASE * object, bytes, bytes};
}

static struct nt_sample sample_at(const struct array *array, uint64_t offset, uint32_t frame,
                                  uint32_t context)
{
    return (struct nt_sample){.object = array->object,
                              .address = array->address + offset,
                              .block_address = array->address + offset - offset % array->block,
                              .block_size = array->block,
                              .frame = frame,
                              .context = context,
                              .flags = NT_ACCESS_STORE};
}

/** Each thread goes over its half; thread @p first has the lower one. */
static void sweep(const struct array *array, uint32_t first, uint64_t time)
{
    for (uint32_t i = 0; i < 2 * SAMPLES; i++) {
        struct nt_sample sample =
            sample_at(array, array->bytes / 2 / SAMPLES * i + (uint64_t)first * PAGE, use_frame, team);
        sample.time = time + i;
        nt_memory_run_add(&run, i / SAMPLES ^ first, 1, sample);
    }
}

static void touch(uint32_t thread, struct nt_sample sample, uint64_t pages)
{
    sample.touch = true;
    sample.weight = pages;
    sample.flags |= nt_process_estimates_touches(&run.catalog, 0) ? NT_ACCESS_ESTIMATED : 0;
    nt_memory_run_add(&run, thread, 1, sample);
}

static void fill_serially(const struct array *array, uint32_t frame)
{
    for (uint64_t offset = 0; offset < array->bytes; offset += PAGE)
        touch(0, sample_at(array, offset, frame, 0), 1);
}

static void count_faults(uint64_t of_main, uint64_t of_worker)
{
    *NT_VEC_PUSH(&run.catalog.usages) = (struct nt_usage){.thread = 0, .faults = of_main};
    *NT_VEC_PUSH(&run.catalog.usages) = (struct nt_usage){.thread = 1, .faults = of_worker};
}

/** Ends the run. Valid until the next call, as are `plan` and `in_doubt`. */
static json_t *advise_on(const char *machine)
{
    static json_t *json;
    json_decref(json);
    nt_free(plan);
    struct nt_dataset dataset;
    nt_memory_run_dataset(&run, &dataset);
    struct nt_advice *advice =
        nt_advise(&(struct nt_advice_request){.recorded = &dataset, .scenario.machine = machine}, NULL);
    json = nt_json_advice(advice);
    json_object_set(json, "rows", json_object_get(json, "findings"));
    plan = nt_advice_compose_plan(advice, NULL);
    in_doubt = advice->in_doubt;
    nt_advice_destroy(advice);
    nt_dataset_deinit(&dataset);
    nt_memory_run_deinit(&run);
    return json;
}

static const char *text_of(const json_t *advice, const char *key)
{
    return json_string_value(json_object_get(json_array_get(json_object_get(advice, "rows"), 0), key));
}

/** Two arrays of 512 pages, of which no touch was seen. */
static json_t *advise_on_counts(const char *sampler, uint64_t of_main, uint64_t of_worker,
                                const char *machine)
{
    begin(sampler);
    const struct array a = allocate("main app.c 4 =a", 2 * MIB), b = allocate("main app.c 5 =b", 2 * MIB);
    sweep(&a, 0, SECOND);
    sweep(&b, 0, SECOND);
    count_faults(of_main, of_worker);
    return advise_on(machine);
}

static void counts_of_faults_show_a_serial_fill_that_no_tick_met(void)
{
    const json_t *advice = advise_on_counts("signal", 1100, 60, TWO_NODES);
    NT_CHECK_ROWS(advice, "kind", "'serial-first-touch'");
    NT_CHECK_ROWS(advice, "where", "null");
    NT_CHECK_CONTAINS(text_of(advice, "problem"), "Only one thread took enough page faults");
}

static void counts_that_allow_another_cause_blame_nobody(void)
{
    NT_CHECK_ROWS(advise_on_counts("signal", 570, 570, TWO_NODES), "kind", "");
    /* The worker may have placed its half of either array. */
    NT_CHECK_ROWS(advise_on_counts("signal", 1100, 260, TWO_NODES), "kind", "");
    /* The arrays may have huge pages. */
    NT_CHECK_ROWS(advise_on_counts("signal", 100, 10, TWO_NODES), "kind", "");
    NT_CHECK_ROWS(advise_on_counts("signal", 9000, 10, TWO_NODES), "kind", "");
    /* That sampler would have seen these faults, so they were elsewhere. */
    NT_CHECK_ROWS(advise_on_counts("timer", 1100, 60, TWO_NODES), "kind", "");
}

static void unknown_placement_is_no_all_clear(void)
{
    begin("signal");
    const struct array seen = allocate("main app.c 4 =seen", 8 * MIB);
    const struct array missed = allocate("main app.c 5 =missed", 8 * MIB);
    touch(0, sample_at(&seen, MIB, fill_frame, team), 200);
    touch(1, sample_at(&seen, 5 * MIB, fill_frame, team), 200);
    sweep(&seen, 0, SECOND);
    sweep(&missed, 0, SECOND);
    const json_t *advice = advise_on(TWO_NODES);
    CU_ASSERT(in_doubt);
    NT_CHECK_CONTAINS(json_string_value(json_object_get(advice, "verdict")), "cannot be judged: for 50.0%");
    NT_CHECK_CONTAINS(json_string_value(json_array_get(json_object_get(advice, "limits"), 0)), "`missed`");
}

static void a_rank_within_one_node_needs_no_touches(void)
{
    const json_t *advice = advise_on_counts("signal", 570, 570, "package:1 numa:1 core:2 pu:1");
    CU_ASSERT_FALSE(in_doubt);
    NT_CHECK_CONTAINS(json_string_value(json_object_get(advice, "verdict")), " 0% of that would be remote");
}

static void a_line_that_one_thread_was_seen_at_is_not_serial(void)
{
    begin("signal");
    const struct array array = allocate("main app.c 5", 64 * MIB);
    const uint32_t frames[] = {fill_frame, NT_STACK(&run, "fill app.c 8")};
    for (uint32_t i = 0; i < 16; i++)
        touch(i < 8, sample_at(&array, (4 * i + 2) * MIB, frames[i < 8], team), 1000);
    sweep(&array, 0, SECOND);
    NT_CHECK_ROWS(advise_on(TWO_NODES), "kind", "'touch-mismatch'");
}

/** The fill has one touch, and the sweeps many, as under NUMA balancing. */
static const json_t *report_on_later_faults(uint64_t delay, bool freed_between)
{
    begin("signal");
    const struct array array = allocate("main app.c 5", 64 * MIB);
    run.catalog.object_uses.items[0].releases = freed_between;
    run.catalog.object_uses.items[0].total_bytes *= freed_between ? 2 : 1;
    touch(0, sample_at(&array, MIB, fill_frame, 0), 1000);
    sweep(&array, 0, SECOND);
    for (uint32_t i = 0; i < 8; i++) {
        struct nt_sample sample = sample_at(&array, (8 * i + 4) * MIB, use_frame, team);
        sample.time = SECOND + delay;
        touch(i / 4, sample, 1000);
    }
    return nt_memory_run_json(&run, "object");
}

static void faults_amid_data_in_use_are_no_first_touches(void)
{
    NT_CHECK_ROWS(report_on_later_faults(SECOND, false), "first_touch", "'app.c:7'");
    nt_memory_run_deinit(&run);
    NT_CHECK_ROWS(report_on_later_faults(SECOND / 100, false), "first_touch", "'app.c:9'");
    nt_memory_run_deinit(&run);
    NT_CHECK_ROWS(report_on_later_faults(SECOND, true), "first_touch", "'app.c:9'");
    nt_memory_run_deinit(&run);
}

/** What line 5 allocates is filled by a constructor that line @p caller calls. */
static json_t *advise_on_constructor(const char *caller)
{
    begin("timer");
    const struct array array = allocate("main app.c 5", 4 * MIB);
    run.catalog.objects.items[array.object].allocator = NT_ALLOCATOR_NEW;
    fill_serially(&array, NT_STACK(&run, "geometry::Vec<int>::Vec app.c 2 inlined",
                                   "std::_Construct stl_construct.h 119 system inlined", caller));
    sweep(&array, 0, SECOND);
    return advise_on(TWO_NODES);
}

static void the_constructor_of_an_element_counts_for_its_container(void)
{
    const json_t *advice = advise_on_constructor("main app.c 5");
    NT_CHECK_ROWS(advice, "where", "'app.c:5'");
    NT_CHECK_CONTAINS(text_of(advice, "fix"), "The constructor writes every element");
    NT_CHECK_ROWS(advise_on_constructor("main app.c 6"), "where", "'app.c:2'");
}

static void rows_are_not_cut_among_threads(void)
{
    begin("timer");
    struct array matrix = allocate("main app.c 5", 4 * MIB);
    matrix.block = MIB / 64;
    fill_serially(&matrix, fill_frame);
    sweep(&matrix, 0, SECOND);
    NT_CHECK_CONTAINS(text_of(advise_on(TWO_NODES), "fix"), "many blocks");
    NT_CHECK_CONTAINS(plan, " interleave     #");
}

static void fields_from_one_site_are_each_divided(void)
{
    begin("timer");
    struct array field = allocate("main app.c 5", 4 * MIB);
    field.bytes = field.block = MIB;
    for (int i = 0; i < 4; i++, field.address += MIB) {
        fill_serially(&field, fill_frame);
        sweep(&field, 0, SECOND);
    }
    advise_on(TWO_NODES);
    NT_CHECK_CONTAINS(plan, " block          #");
}

/** Two rows, each held by @p threads in turn, fill their halves, and then use both. */
static json_t *advise_on_pthreads(uint32_t threads)
{
    begin("timer");
    const struct array array = allocate("main app.c 5", 4 * MIB);
    for (uint64_t offset = 0; offset < array.bytes; offset += PAGE)
        touch(offset >= array.bytes / 2, sample_at(&array, offset, fill_frame, 0), 1);
    sweep(&array, 0, SECOND);
    sweep(&array, 1, 2 * SECOND);
    NT_VEC_EACH (entry, &run.samples)
        entry->sample.flags = NT_ACCESS_ADDRESSED | (entry->sample.touch ? NT_ACCESS_STORE : NT_ACCESS_LOAD);
    NT_VEC_EACH (row, &run.catalog.threads) {
        row->kind = NT_THREAD_OTHER;
        row->threads = threads;
        row->samples = SAMPLES;
        row->affinity = nt_catalog_intern(&run.catalog, row->index ? "2" : "0");
    }
    return advise_on(TWO_NODES);
}

static void threads_that_share_a_row_do_not_make_data_shared(void)
{
    NT_CHECK_ROWS(advise_on_pthreads(1), "kind", "'shared-read-mostly'");
    const json_t *advice = advise_on_pthreads(10);
    NT_CHECK_ROWS(advice, "kind", "");
    NT_CHECK_CONTAINS(json_string_value(json_array_get(json_object_get(advice, "limits"), 0)), "anew");
}

/** Four blocks, of which @p at_once live together, with faults for four times the peak. */
static const json_t *advise_on_four_blocks(uint64_t at_once)
{
    begin("timer");
    const struct array array = allocate("main app.c 5", at_once * 16 * MIB);
    struct nt_object_use *use = &run.catalog.object_uses.items[run.catalog.object_uses.count - 1];
    use->allocations = 4;
    use->total_bytes = 64 * MIB;
    for (uint64_t i = 0; i < 256; i++)
        touch(0, sample_at(&array, (1 + i) * 8 * PAGE, fill_frame, 0), array.bytes / PAGE / 64);
    for (uint64_t i = 0; i < 2 * (uint64_t)SAMPLES; i++)
        nt_memory_run_add(&run, 0, 1, sample_at(&array, i * 16 * PAGE, use_frame, 0));
    return advise_on(TWO_NODES);
}

static void blocks_that_live_together_are_no_churn(void)
{
    NT_CHECK_ROWS(advise_on_four_blocks(1), "kind", "'allocation-churn'");
    NT_CHECK_ROWS(advise_on_four_blocks(4), "kind", "");
}

NT_TEST_MAIN(NT_TEST(blocks_that_live_together_are_no_churn),
             NT_TEST(counts_of_faults_show_a_serial_fill_that_no_tick_met),
             NT_TEST(counts_that_allow_another_cause_blame_nobody),
             NT_TEST(unknown_placement_is_no_all_clear), NT_TEST(a_rank_within_one_node_needs_no_touches),
             NT_TEST(a_line_that_one_thread_was_seen_at_is_not_serial),
             NT_TEST(faults_amid_data_in_use_are_no_first_touches),
             NT_TEST(the_constructor_of_an_element_counts_for_its_container),
             NT_TEST(rows_are_not_cut_among_threads), NT_TEST(fields_from_one_site_are_each_divided),
             NT_TEST(threads_that_share_a_row_do_not_make_data_shared))
