/* Advice on made-up runs: hardware samples, waiting, and samples that tell no page. */
#include "inspect/access.h"
#include "render/advice.h"
#include "render/json_values.h"
#include "support/memory_run.h"
#include "support/unit.h"

enum {
    BASE = 0x10000000,
    BYTES = 64 << 20,
    SAMPLES = 200
};

static struct nt_memory_run run;

static bool read_thread(void *state, uint32_t thread, nt_sample_visitor *visit, void *context,
                        struct nt_error *error)
{
    (void)state, (void)error;
    NT_VEC_EACH (entry, &run.samples)
        if (entry->thread == thread)
            visit(context, &entry->sample);
    return true;
}

/** Ends the run. */
static json_t *advise(void)
{
    struct nt_dataset dataset;
    nt_dataset_init(&dataset, &run.catalog, (struct nt_sample_source){read_thread, NULL});
    struct nt_advice *advice = nt_advise(&(struct nt_advice_request){.recorded = &dataset}, NULL);
    json_t *json = nt_json_advice(advice);
    nt_json_set(json, "rows", json_incref(json_object_get(json, "findings")));
    nt_advice_destroy(advice);
    nt_dataset_deinit(&dataset);
    nt_memory_run_deinit(&run);
    return json;
}

/** Both threads load from one cache line, @p apart bytes from each other. */
static json_t *advise_on_line(uint64_t apart, enum nt_role role, uint16_t flags, uint8_t level)
{
    nt_memory_run_init(&run, 1);
    const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, "main app.c 5"), 64);
    const uint32_t frame = NT_STACK(&run, "count app.c 9");
    const uint32_t context = nt_memory_run_region(&run, 0, role, "region", frame);
    for (uint32_t thread = 0; thread < 2; thread++)
        NT_ADD(&run, thread, SAMPLES, .object = object, .address = BASE + thread * apart, .frame = frame,
               .context = context, .cpu = thread, .flags = NT_ACCESS_LOAD | flags, .level = level,
               .latency = 90, .size = 4);
    return advise();
}

static void check_kinds(json_t *advice, const char *expected, int line)
{
    nt_check_rows(advice, "kind", expected, line);
    json_decref(advice);
}

static void check_says(json_t *advice, const char *words, int line)
{
    char *text = json_dumps(advice, 0);
    nt_check_contains(text, words, line);
    free(text);
    json_decref(advice);
}

static void modified_lines_show_sharing_without_a_sampled_store(void)
{
    check_kinds(advise_on_line(8, NT_ROLE_OMP_PARALLEL, NT_ACCESS_MODIFIED, NT_LEVEL_L3), "'false-sharing'",
                __LINE__);
    check_kinds(advise_on_line(0, NT_ROLE_OMP_PARALLEL, NT_ACCESS_MODIFIED, NT_LEVEL_L3), "'true-sharing'",
                __LINE__);
}

/** Each thread writes half a cache line, @p apart bytes from the other's half, from many lines of code. */
static json_t *advise_on_crowded_line(uint64_t apart)
{
    nt_memory_run_init(&run, 1);
    const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, "main app.c 5"), 64);
    const uint32_t context = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", 0);
    for (int line = 1; line <= 100; line++) {
        char step[32];
        snprintf(step, sizeof step, "count app.c %d", line);
        const uint32_t frame = NT_STACK(&run, step);
        for (uint32_t i = 0; i < 64; i++)
            NT_ADD(&run, i % 2, 1, .object = object, .address = BASE + i % 2 * apart + i / 2, .frame = frame,
                   .context = context, .cpu = i % 2, .flags = NT_ACCESS_STORE, .size = 1);
    }
    return advise();
}

static void estimated_pairs_tell_false_from_true_sharing(void)
{
    check_kinds(advise_on_crowded_line(32), "'false-sharing'", __LINE__);
    check_kinds(advise_on_crowded_line(0), "'true-sharing'", __LINE__);
}

/** Threads write 8 padded results in turn. The second is @p ahead of the first, and @p delay ms late. */
static json_t *advise_on_jobs(uint32_t samples, uint32_t ahead, uint64_t delay)
{
    nt_memory_run_init(&run, 1);
    const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, "main app.c 5"), 1024);
    const uint32_t frame = NT_STACK(&run, "job app.c 9");
    const uint32_t context = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", frame);
    for (uint32_t thread = 0; thread < 2; thread++)
        for (uint64_t i = 0; i < samples; i++)
            NT_ADD(&run, thread, 1, .object = object,
                   .address = BASE + (i / 3 + (uint64_t)thread * ahead) % 8 * 128,
                   .time = (64 * i + thread * delay) * NT_MILLISECOND, .frame = frame, .context = context,
                   .cpu = thread, .flags = NT_ACCESS_STORE, .size = 4);
    return advise();
}

static void lines_that_threads_use_in_turn_are_not_contended(void)
{
    check_kinds(advise_on_jobs(SAMPLES, 1, 0), "", __LINE__);
    check_kinds(advise_on_jobs(SAMPLES, 1, 2), "", __LINE__);
    check_kinds(advise_on_jobs(100000, 1, 0), "", __LINE__);
    check_kinds(advise_on_jobs(SAMPLES, 0, 0), "'true-sharing'", __LINE__);
    /* Threads that never ran at once may well contend on cores of their own. */
    check_kinds(advise_on_jobs(SAMPLES, 1, 32), "'true-sharing'", __LINE__);
}

static void lines_that_always_hit_are_not_contended(void)
{
    check_kinds(advise_on_line(8, NT_ROLE_OMP_PARALLEL, NT_ACCESS_THEN_STORE, NT_LEVEL_L1), "", __LINE__);
}

static void waiting_is_never_a_finding(void)
{
    json_t *advice = advise_on_line(0, NT_ROLE_OMP_BARRIER, NT_ACCESS_MODIFIED, NT_LEVEL_L3);
    CU_ASSERT(json_real_value(json_object_get(json_object_get(advice, "waiting"), "openmp_share")) > 0.99);
    check_kinds(advice, "", __LINE__);
    check_kinds(advise_on_line(0, NT_ROLE_MPI_BARRIER, NT_ACCESS_MODIFIED, NT_LEVEL_L3), "", __LINE__);
}

static void a_base_tells_no_offset(void)
{
    check_kinds(advise_on_line(0, NT_ROLE_OMP_PARALLEL, NT_ACCESS_STORE | NT_ACCESS_BASE_ONLY, 0), "",
                __LINE__);
}

/** As in an import: no touches and no nodes of pages. The second thread's half comes from @p level. */
static void sweep_halves(uint32_t ranks, uint8_t level)
{
    nt_memory_run_init(&run, ranks);
    const uint32_t frame = NT_STACK(&run, "sweep app.c 9");
    const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, "main app.c 5"), BYTES);
    const uint32_t context = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", frame);
    for (uint32_t i = 0; i < 2 * SAMPLES; i++)
        NT_ADD(&run, i / SAMPLES, 1, .object = object, .address = BASE + (uint64_t)i * (BYTES / 2 / SAMPLES),
               .frame = frame, .context = context, .cpu = i / SAMPLES * 2, .node = NT_NO_NODE,
               .level = i < SAMPLES ? NT_LEVEL_LOCAL_DRAM : level, .latency = 200);
}

static json_t *advise_on_halves(uint8_t level)
{
    sweep_halves(1, level);
    return advise();
}

/* The made-up host has HBM, which the array always gains from. */
static void levels_stand_in_for_nodes(void)
{
    check_kinds(advise_on_halves(NT_LEVEL_REMOTE_DRAM), "'fast-tier' 'serial-first-touch'", __LINE__);
    check_kinds(advise_on_halves(NT_LEVEL_CXL), "'slow-tier' 'fast-tier'", __LINE__);
    check_kinds(advise_on_halves(NT_LEVEL_LOCAL_DRAM), "'fast-tier'", __LINE__);
}

static void a_few_samples_do_not_make_a_stack_hot_data(void)
{
    sweep_halves(1, NT_LEVEL_CXL);
    const uint32_t stack = nt_memory_run_heap(&run, 0, 1 << 20);
    run.catalog.objects.items[stack].kind = NT_OBJECT_STACK;
    const uint32_t frame = NT_STACK(&run, "sweep app.c 9");
    for (uint64_t i = 0; i < 3; i++)
        NT_ADD(&run, 1, 1, .object = stack, .address = BASE - 64, .frame = frame, .cpu = 2,
               .node = NT_NO_NODE, .time = i * 1000 * NT_MILLISECOND, .level = NT_LEVEL_CXL, .latency = 200);
    json_t *advice = advise();
    const json_t *first = json_array_get(json_object_get(advice, "findings"), 0);
    CU_ASSERT_EQUAL(json_array_size(json_object_get(first, "objects")), 1);
    check_kinds(advice, "'slow-tier' 'fast-tier'", __LINE__);
}

static void a_host_without_fast_memory_does_not_hide_that_of_another(void)
{
    sweep_halves(2, NT_LEVEL_LOCAL_DRAM);
    *NT_VEC_PUSH(&run.catalog.hosts) =
        (struct nt_host){.cpu_nodes = nt_catalog_intern(&run.catalog, "0 0 1 1")};
    run.catalog.processes.items[1].host = 1;
    json_t *advice = advise();
    NT_CHECK_ROWS(advice, "predicted", "false");
    check_kinds(advice, "'fast-tier'", __LINE__);
}

static void workers_count_beside_a_main_thread_that_mostly_waits(void)
{
    static const char *const affinities[] = {"0", "2", "1", "3"};
    nt_memory_run_init(&run, 2);
    const uint32_t frame = NT_STACK(&run, "sweep app.c 9");
    const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, "main app.c 5"), BYTES);
    const uint32_t team = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", frame);
    const uint32_t barrier = nt_memory_run_region(&run, 0, NT_ROLE_MPI_BARRIER, "MPI_Barrier", frame);
    for (uint32_t thread = 0; thread < NT_COUNT_OF(affinities); thread++) {
        const uint32_t index = thread % 2, cpu = (uint32_t)(*affinities[thread] - '0');
        run.catalog.threads.items[thread].affinity = nt_catalog_intern(&run.catalog, affinities[thread]);
        for (uint64_t i = 0; i < SAMPLES; i++)
            NT_ADD(&run, thread, 1, .object = object, .frame = frame, .context = team, .cpu = cpu,
                   .address = BASE + ((uint64_t)index * SAMPLES + i) * (BYTES / 2 / SAMPLES),
                   .node = (uint16_t)(2 * index));
        NT_ADD(&run, thread, index ? 0 : 20 * SAMPLES, .frame = frame, .context = barrier, .cpu = cpu);
    }
    check_says(advise(), "straddles", __LINE__);
}

/** Thread 0 fills 8 MiB, half in small pages, and then each thread uses a half. The first huge page is on @p
 * huge_node. */
static bool blames_serial_fill(uint16_t small_node, uint16_t huge_node)
{
    const uint64_t page = 4096, huge = 2 << 20, bytes = 4 * huge;
    nt_memory_run_init(&run, 1);
    const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, "main app.c 5"), bytes);
    const uint32_t fill = NT_STACK(&run, "main app.c 7"), use = NT_STACK(&run, "sweep app.c 9");
    const uint32_t context = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", use);
    for (uint64_t at = 0; at < bytes; at += at < 2 * huge ? huge : page)
        NT_ADD(&run, 0, 1, .touch = true, .object = object, .address = BASE + at, .frame = fill,
               .size = nt_size_code(at < 2 * huge ? huge : page), .node = at < huge ? huge_node : small_node);
    for (uint64_t at = 0; at < bytes; at += bytes / SAMPLES) {
        const uint32_t thread = at >= bytes / 2;
        NT_ADD(&run, thread, 1, .object = object, .address = BASE + at, .frame = use, .context = context,
               .cpu = 2 * thread, .node = at < huge ? huge_node : small_node, .flags = NT_ACCESS_STORE);
    }
    json_t *advice = advise();
    char *text = json_dumps(advice, 0);
    const bool blames = strstr(text, "serial-first-touch");
    free(text);
    json_decref(advice);
    return blames;
}

static void a_stray_huge_page_is_not_taken_for_a_memory_policy(void)
{
    CU_ASSERT_TRUE(blames_serial_fill(0, 2));
    CU_ASSERT_FALSE(blames_serial_fill(2, 2));
}

static void a_finding_tells_that_its_objects_have_other_threads_and_lines(void)
{
    const uint64_t bytes = 4 << 20;
    nt_memory_run_init(&run, 1);
    const uint32_t use = NT_STACK(&run, "sweep app.c 9");
    const uint32_t fills[] = {NT_STACK(&run, "main app.c 6"), NT_STACK(&run, "main app.c 7")};
    const uint32_t context = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", use);
    for (uint32_t i = 0; i < NT_COUNT_OF(fills); i++) {
        const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, "main app.c 5"), bytes);
        for (uint64_t at = 0; at < bytes; at += 4096) {
            const uint32_t thread = at >= bytes / 2;
            const uint64_t address = BASE + i * bytes + at;
            NT_ADD(&run, i, 1, .touch = true, .object = object, .address = address, .frame = fills[i],
                   .cpu = i);
            NT_ADD(&run, thread, 2 - i, .object = object, .address = address, .frame = use,
                   .context = context, .cpu = 2 * thread, .flags = NT_ACCESS_STORE);
        }
    }
    check_says(advise(),
               "One thread alone first touched the data allocated at app.c:5 and 1 more object at app.c:6 "
               "and 1 more line",
               __LINE__);
}

static void the_fix_for_gathered_data_offers_interleaving(void)
{
    nt_memory_run_init(&run, 1);
    const uint32_t object = nt_memory_run_heap(&run, NT_STACK(&run, "main app.c 5"), BYTES);
    const uint32_t fill = NT_STACK(&run, "main app.c 7"), use = NT_STACK(&run, "look_up app.c 9");
    const uint32_t context = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", use);
    for (uint64_t at = 0; at < BYTES; at += 4096)
        NT_ADD(&run, 0, 1, .touch = true, .object = object, .address = BASE + at, .frame = fill);
    for (uint32_t thread = 0; thread < 2; thread++)
        NT_ADD(&run, thread, SAMPLES, .object = object, .address = BASE, .frame = use, .context = context,
               .cpu = 2 * thread, .node = NT_NO_NODE, .flags = NT_ACCESS_LOAD | NT_ACCESS_BASE_ONLY);
    check_says(advise(), "interleave it instead", __LINE__);
}

NT_TEST_MAIN(NT_TEST(the_fix_for_gathered_data_offers_interleaving),
             NT_TEST(a_finding_tells_that_its_objects_have_other_threads_and_lines),
             NT_TEST(a_stray_huge_page_is_not_taken_for_a_memory_policy),
             NT_TEST(modified_lines_show_sharing_without_a_sampled_store),
             NT_TEST(estimated_pairs_tell_false_from_true_sharing),
             NT_TEST(lines_that_threads_use_in_turn_are_not_contended),
             NT_TEST(lines_that_always_hit_are_not_contended), NT_TEST(waiting_is_never_a_finding),
             NT_TEST(a_base_tells_no_offset), NT_TEST(levels_stand_in_for_nodes),
             NT_TEST(workers_count_beside_a_main_thread_that_mostly_waits),
             NT_TEST(a_few_samples_do_not_make_a_stack_hot_data),
             NT_TEST(a_host_without_fast_memory_does_not_hide_that_of_another))
