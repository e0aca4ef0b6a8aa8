/* Predictions for made-up runs, in which it is known who touched every page. */
#include "base/hash.h"
#include "base/text.h"
#include "query/page_map.h"
#include "query/prediction.h"
#include "support/memory_run.h"
#include "support/unit.h"

#define FOUR_NODES "package:4 numa:1 core:2 pu:1"
#define PAGE NT_SMALL_PAGE
#define MIB (UINT64_C(1) << 20)
#define BASE (UINT64_C(1) << 40)
#define SECOND UINT64_C(1000000000)

enum {
    THREADS = 4,
    SMALL = 13, /* As a touch's size. */
    HUGE = 22
};

static struct nt_memory_run run;
static struct nt_scenario scenario;
static uint32_t team;

/** A block, and the loop that fills it: chunks go to the threads in turn, from `first_thread` on. */
struct filling {
    uint64_t address, size, chunk;
    uint32_t object, first_thread;
    uint64_t skipped; /**< Bytes before the first chunk. */
};

/** One rank of four threads, each of which gets a node. */
static void begin(void)
{
    nt_memory_run_init(&run, 1);
    for (uint32_t index = 2; index < THREADS; index++)
        *NT_VEC_PUSH(&run.catalog.threads) = (struct nt_thread){.index = index, .kind = NT_THREAD_OPENMP};
    scenario = (struct nt_scenario){.machine = FOUR_NODES};
    team = nt_memory_run_region(&run, 0, NT_ROLE_OMP_PARALLEL, "parallel", 0);
}

static struct filling block(uint64_t address, uint64_t size, uint64_t chunk)
{
    return (struct filling){address, size, chunk, .object = nt_memory_run_heap(&run, 0, size)};
}

static uint32_t owner(const struct filling *filling, uint64_t offset)
{
    return (uint32_t)(((offset - filling->skipped) / filling->chunk + filling->first_thread) % THREADS);
}

static struct nt_sample access_to(const struct filling *filling, uint64_t offset, uint64_t time)
{
    return (struct nt_sample){.time = time,
                              .address = filling->address + offset,
                              .block_address = filling->address,
                              .block_size = filling->size,
                              .object = filling->object};
}

static void touch(uint32_t thread, struct nt_sample sample, uint64_t weight, uint8_t size)
{
    sample.touch = true;
    sample.weight = weight;
    sample.size = size;
    nt_memory_run_add(&run, thread, 1, sample);
}

/** Each thread's faults are sampled on their own; in a @p storm, one in a changing prime number. */
static void fill(const struct filling *filling, uint64_t time, bool storm)
{
    static const uint64_t periods[] = {17, 19, 23, 29, 31};
    uint64_t faults[THREADS] = {0}, sampled[THREADS] = {0};
    for (uint64_t offset = filling->skipped + PAGE / 2; offset < filling->size; offset += PAGE) {
        const uint32_t thread = owner(filling, offset);
        const uint64_t period = storm ? periods[(faults[thread] / 300 + thread) % NT_COUNT_OF(periods)] : 1;
        if (++faults[thread] - sampled[thread] < period)
            continue;
        struct nt_sample sample = access_to(filling, offset, time + faults[thread] * 1000);
        sample.context = filling->chunk < filling->size ? team : 0;
        touch(thread, sample, faults[thread] - sampled[thread], SMALL);
        sampled[thread] = faults[thread];
    }
}

struct outcome {
    NT_VEC(struct nt_sample) samples;
};

static void keep(void *context, const struct nt_sample *sample)
{
    if (!sample->touch)
        *NT_VEC_PUSH(&((struct outcome *)context)->samples) = *sample;
}

/** Predicts the samples of @p thread from position @p first on, and then takes them out of the run. */
static struct outcome predict(uint32_t thread, size_t first)
{
    struct nt_dataset recorded;
    nt_memory_run_dataset(&run, &recorded);
    struct nt_prediction *prediction = nt_prediction_create(&recorded, &scenario, &run.error);
    NT_REQUIRE(prediction);
    const struct nt_sample_source *source = &nt_prediction_dataset(prediction)->source;
    struct outcome outcome = {0};
    CU_ASSERT(source->read(source->state, thread, keep, &outcome, &run.error));
    NT_REQUIRE(outcome.samples.count == run.samples.count - first);
    nt_prediction_destroy(prediction);
    nt_dataset_deinit(&recorded);
    run.samples.count = first;
    return outcome;
}

static struct nt_sample predict_one(uint32_t thread, struct nt_sample sample)
{
    nt_memory_run_add(&run, thread, 1, sample);
    struct outcome outcome = predict(thread, run.samples.count - 1);
    sample = outcome.samples.items[0];
    NT_VEC_FREE(&outcome.samples);
    return sample;
}

static uint16_t node_at(const struct filling *filling, uint64_t offset, uint64_t time)
{
    return predict_one(0, access_to(filling, offset, time)).node;
}

/** The part of the pages of @p used that, at @p time, is predicted to lie where @p truth put them. */
static double accuracy(const struct filling *used, const struct filling *truth, uint64_t time)
{
    const size_t first = run.samples.count;
    for (uint64_t offset = used->skipped + PAGE / 2; offset < used->size; offset += PAGE)
        nt_memory_run_add(&run, 0, 1, access_to(used, offset, time));
    struct outcome outcome = predict(0, first);
    size_t right = 0;
    NT_VEC_EACH (sample, &outcome.samples)
        right += sample->node == owner(truth, sample->address - truth->address);
    const double part = nt_fraction(right, outcome.samples.count);
    NT_VEC_FREE(&outcome.samples);
    return part;
}

static void thinned_touches_give_every_static_schedule(void)
{
    const uint64_t size = 64 * MIB, chunks[] = {size, size / THREADS, MIB, 80000, 3 * PAGE, 8000, PAGE};
    for (size_t i = 0; i < NT_COUNT_OF(chunks); i++) {
        begin();
        const struct filling array = block(BASE, size, chunks[i]);
        fill(&array, 0, true);
        CU_ASSERT(accuracy(&array, &array, SECOND) > 0.99);
        nt_memory_run_deinit(&run);
    }
}

static void a_cycle_may_begin_anywhere_and_with_any_thread(void)
{
    begin();
    struct filling array = block(BASE, 64 * MIB, 80000);
    array.skipped = 7 * PAGE;
    array.first_thread = 2;
    fill(&array, 0, true);
    touch(0, access_to(&array, 2 * PAGE, 0), 1, SMALL); /* Its edge, by another loop. */
    touch(0, access_to(&array, 3 * PAGE, 0), 1, SMALL);
    CU_ASSERT(accuracy(&array, &array, SECOND) > 0.95);
    nt_memory_run_deinit(&run);
}

static void lost_touches_are_bridged_where_a_loop_stops_short_of_its_block(void)
{
    begin();
    const struct filling array = block(BASE, 72 * MIB, 16 * MIB);
    struct filling used = array;
    used.size = 64 * MIB;
    fill(&used, 0, true);
    NT_VEC_EACH (item, &run.samples) {
        item->sample.block_size = array.size;
        if (item->sample.address - BASE - 20 * MIB < 12 * MIB)
            item->sample.flags = 0;
    }
    CU_ASSERT_EQUAL(node_at(&array, 31 * MIB, SECOND), 1);
    CU_ASSERT_EQUAL(node_at(&array, 64 * MIB - 1, SECOND), 3);
    nt_memory_run_deinit(&run);
}

static void a_second_fault_by_one_thread_begins_no_new_life(void)
{
    begin();
    const struct filling array = block(BASE, 16 * MIB, 16 * MIB);
    touch(1, access_to(&array, MIB, 0), 1, SMALL);
    touch(1, access_to(&array, 4 * MIB, 1000), 1, SMALL);
    touch(1, access_to(&array, 4 * MIB, 9000), 1, SMALL);
    touch(2, access_to(&array, 9 * MIB, 10000), 1, SMALL);
    CU_ASSERT_EQUAL(node_at(&array, MIB + PAGE, SECOND), 1); /* Its touch was lost. */
    nt_memory_run_deinit(&run);
}

static void no_schedule_is_seen_in_chance(void)
{
    uint64_t random = 1;
    for (size_t count = 3; count < 300; count++) {
        struct nt_mark marks[300];
        for (size_t i = 0; i < count; i++)
            marks[i] = (struct nt_mark){(i + 1) * 200000 + nt_random_next(&random) % 100000,
                                        (uint32_t)(nt_random_next(&random) % 2)};
        struct nt_schedule schedule;
        CU_ASSERT(!nt_schedule_fit(marks, count, 64 * MIB, 2, &schedule) || schedule.chunk == 32.0 * MIB);
    }
}

static void a_reused_address_has_the_toucher_of_its_time(void)
{
    for (int storm = 0; storm < 2; storm++) {
        begin();
        const struct filling serial = block(BASE, 16 * MIB, 16 * MIB), other = block(BASE, 16 * MIB, MIB);
        struct filling parallel = serial;
        parallel.chunk = 4 * MIB;
        fill(&serial, 0, storm);
        fill(&parallel, 2 * SECOND, true);
        fill(&other, 4 * SECOND, true);
        CU_ASSERT(accuracy(&serial, &serial, SECOND) > 0.99);
        CU_ASSERT(accuracy(&parallel, &parallel, 3 * SECOND) > 0.99);
        CU_ASSERT(accuracy(&other, &other, 5 * SECOND) > 0.99);
        nt_memory_run_deinit(&run);
    }
}

static void recycled_pages_keep_their_earlier_toucher(void)
{
    for (int storm = 0; storm < 2; storm++) {
        begin();
        const struct filling oldest = block(BASE, 16 * MIB, 16 * MIB), old = block(BASE, 16 * MIB, 4 * MIB);
        const struct filling heir = block(BASE + 3 * MIB, 8 * MIB, 1), small = block(BASE + 13 * MIB, 100, 1);
        fill(&oldest, 0, false);
        fill(&old, SECOND, storm);
        CU_ASSERT(accuracy(&heir, &old, 2 * SECOND) > 0.99);
        CU_ASSERT_EQUAL(node_at(&small, 8, 2 * SECOND), 3);
        nt_memory_run_deinit(&run);
    }
}

static void without_evidence_a_page_is_unknown(void)
{
    begin();
    const struct filling read_in = block(BASE + 16, 16 * MIB, 1), half = block(2 * BASE, 64 * MIB, 1);
    touch(0, access_to(&read_in, 0, 0), 1, SMALL); /* The allocator's header. */
    struct nt_sample refault = access_to(&read_in, 8 * MIB, 0), estimate = access_to(&half, MIB, 0);
    refault.flags = NT_ACCESS_REFAULT;
    touch(1, refault, 1, SMALL);
    CU_ASSERT_EQUAL(node_at(&read_in, MIB, SECOND), NT_NO_NODE);
    CU_ASSERT_EQUAL(node_at(&read_in, 8 * MIB, SECOND), NT_NO_NODE);

    estimate.flags = NT_ACCESS_ESTIMATED;
    estimate.context = team;
    touch(0, estimate, 500, 0);
    CU_ASSERT_EQUAL(node_at(&half, 2 * MIB, SECOND), 0);
    CU_ASSERT_EQUAL(node_at(&half, 60 * MIB, SECOND), NT_NO_NODE);
    struct nt_sample base_only = access_to(&half, MIB, SECOND);
    base_only.flags = NT_ACCESS_BASE_ONLY;
    CU_ASSERT_EQUAL(predict_one(0, base_only).node, NT_NO_NODE);
    nt_memory_run_deinit(&run);
}

static void inference_is_flagged_and_the_recorded_machine_is_forgotten(void)
{
    begin();
    const struct filling array = block(BASE, 16 * MIB, 1);
    touch(3, access_to(&array, MIB, 0), 17, SMALL);
    struct nt_sample sample = access_to(&array, MIB, SECOND);
    sample.flags = NT_ACCESS_REMOTE | NT_ACCESS_PAGE_MOVED | NT_ACCESS_NODE_INFERRED;
    sample.level = NT_LEVEL_REMOTE_DRAM;
    sample.latency = 300;
    const struct nt_sample exact = predict_one(1, sample);
    CU_ASSERT(exact.cpu == 2 && exact.node == 3 && exact.flags == NT_ACCESS_ADDRESSED);
    CU_ASSERT(exact.level == NT_LEVEL_BEYOND_L3 && exact.latency == 0);
    const struct nt_sample near = predict_one(1, access_to(&array, MIB - PAGE, SECOND));
    CU_ASSERT(near.node == 3 && (near.flags & NT_ACCESS_NODE_INFERRED));
    nt_memory_run_deinit(&run);
}

static void a_huge_page_goes_to_whoever_comes_first(void)
{
    begin();
    struct filling array = block(BASE, 2 * MIB, MIB / 2);
    fill(&array, NT_MILLISECOND, false);
    CU_ASSERT(accuracy(&array, &array, SECOND) == 1);
    scenario.page_size = NT_HUGE_PAGE;
    run.samples.items[MIB / PAGE].sample.time -= 1000; /* The first touch of thread 2. */
    CU_ASSERT(node_at(&array, 0, SECOND) == 2 && node_at(&array, 2 * MIB - 1, SECOND) == 2);
    nt_memory_run_deinit(&run);
}

static void recorded_huge_pages_can_be_cut_into_small_ones(void)
{
    begin();
    const struct filling array = block(BASE, 20 * MIB, 5 * MIB);
    static const uint64_t touched_mib[] = {0, 2, 5, 6, 8, 10, 12, 15, 16, 18};
    for (size_t i = 0; i < NT_COUNT_OF(touched_mib); i++) {
        struct nt_sample sample = access_to(&array, touched_mib[i] * MIB, i);
        sample.context = team;
        touch(owner(&array, touched_mib[i] * MIB), sample, 1, HUGE);
    }
    touch(0, access_to(&array, 4 * MIB, 100000), 1, HUGE); /* Too late. */
    CU_ASSERT_EQUAL(node_at(&array, 4 * MIB, SECOND), 1);
    CU_ASSERT_DOUBLE_EQUAL(accuracy(&array, &array, SECOND), 0.9, 0.001);
    scenario.page_size = NT_SMALL_PAGE;
    CU_ASSERT(accuracy(&array, &array, SECOND) == 1);
    nt_memory_run_deinit(&run);
}

static void endless_churn_is_folded(void)
{
    begin();
    run.catalog.threads.items[0].touches = NT_MOST_ORDERED_TOUCHES + 1;
    const struct filling serial = block(BASE, 8 * MIB, 8 * MIB), parallel = block(BASE, 8 * MIB, 2 * MIB);
    for (uint64_t step = 0; step < 10; step += 2) {
        fill(&serial, step * SECOND, step > 0);
        fill(&parallel, (step + 1) * SECOND, true);
    }
    CU_ASSERT(accuracy(&serial, &serial, 6 * SECOND + SECOND / 2) > 0.99);
    CU_ASSERT(accuracy(&parallel, &parallel, 7 * SECOND + SECOND / 2) > 0.99);
    nt_memory_run_deinit(&run);
}

static struct filling window_at(uint64_t address)
{
    const struct filling window = block(address, 8 * MIB, 1);
    run.catalog.objects.items[window.object].allocator = NT_ALLOCATOR_MPI_SHARED_WINDOW;
    run.catalog.object_uses.count = 0;
    return window;
}

static void a_shared_window_is_one_memory_at_two_addresses(void)
{
    nt_memory_run_init(&run, 2);
    scenario = (struct nt_scenario){.machine = NT_TWO_NODE_MACHINE};
    const struct filling first = window_at(BASE), second = window_at(2 * BASE);
    touch(0, access_to(&first, MIB, 0), 1, SMALL);
    touch(2, access_to(&second, MIB, SECOND), 1, SMALL);
    touch(2, access_to(&second, 7 * MIB, 0), 1, SMALL);
    CU_ASSERT_EQUAL(predict_one(2, access_to(&second, MIB, 2 * SECOND)).node, 0);
    CU_ASSERT_EQUAL(predict_one(0, access_to(&first, 7 * MIB, 2 * SECOND)).node, 1);
    scenario.ranks_per_host = 1;
    CU_ASSERT_EQUAL(predict_one(2, access_to(&second, MIB, 2 * SECOND)).node, NT_NO_NODE);
    nt_memory_run_deinit(&run);
}

/** @p expected has the host and CPU of each thread. */
static void check_seats(struct nt_scenario asked, const char *expected)
{
    struct nt_dataset recorded;
    nt_memory_run_dataset(&run, &recorded);
    struct nt_prediction *prediction = nt_prediction_create(&recorded, &asked, &run.error);
    char *seats = prediction ? NULL : nt_text_copy(run.error.message);
    for (uint32_t thread = 0; prediction && thread < run.catalog.threads.count; thread++)
        nt_text_append(&seats, "%u:%u ",
                       nt_thread_process(nt_prediction_dataset(prediction)->catalog, thread)->host,
                       nt_prediction_cpu(prediction, thread));
    NT_CHECK_CONTAINS(seats, expected);
    nt_free(seats);
    nt_prediction_destroy(prediction);
    nt_dataset_deinit(&recorded);
}
#define CHECK_SEATS(expected, ...) check_seats((struct nt_scenario){.machine = __VA_ARGS__}, expected)

static void ranks_and_threads_are_seated_as_asked(void)
{
    const char *const machine = "package:2 numa:1 core:4 pu:2";
    nt_memory_run_init(&run, 2);
    CHECK_SEATS("0:0 0:4 0:8 0:12 ", machine);
    CHECK_SEATS("0:0 0:2 0:8 0:10 ", machine, .binding = NT_BINDING_CLOSE);
    CHECK_SEATS("0:0 0:8 1:0 1:8 ", machine, .ranks_per_host = 1);
    CHECK_SEATS("0:0 0:2 0:4 0:6 ", machine, .ranks_per_host = 4);
    CHECK_SEATS("0:9 0:1 0:2 0:15 ", machine, .cpus = "9,1-2,15");
    CHECK_SEATS("0:9 0:1 1:9 1:1 ", machine, .cpus = "9,1", .ranks_per_host = 1);
    CHECK_SEATS("0:0 0:1 0:2 0:3 ", "package:2 numa:1 core:1 pu:2");
    CHECK_SEATS("0:0 0:0 0:0 0:0 ", "pu:1");
    CHECK_SEATS("rank 1 brings the threads of its host to 4", machine, .cpus = "0-2");
    run.catalog.processes.items[1].auxiliary = true;
    CHECK_SEATS("0:0 0:8 0:0 0:8 ", machine);
    nt_memory_run_deinit(&run);
}

static void helper_threads_take_no_cores_from_workers(void)
{
    begin();
    struct nt_thread *threads = run.catalog.threads.items;
    threads[2].kind = threads[3].kind = NT_THREAD_OTHER;
    CHECK_SEATS("0:0 0:4 0:0 0:0 ", FOUR_NODES);
    threads[1].kind = NT_THREAD_OTHER;
    threads[0].samples = 3;
    threads[2].samples = threads[3].samples = 1000;
    CHECK_SEATS("0:0 0:0 0:0 0:4 ", FOUR_NODES);
    nt_memory_run_deinit(&run);
}

NT_TEST_MAIN(NT_TEST(thinned_touches_give_every_static_schedule),
             NT_TEST(a_cycle_may_begin_anywhere_and_with_any_thread),
             NT_TEST(lost_touches_are_bridged_where_a_loop_stops_short_of_its_block),
             NT_TEST(a_second_fault_by_one_thread_begins_no_new_life), NT_TEST(no_schedule_is_seen_in_chance),
             NT_TEST(a_reused_address_has_the_toucher_of_its_time),
             NT_TEST(recycled_pages_keep_their_earlier_toucher), NT_TEST(without_evidence_a_page_is_unknown),
             NT_TEST(inference_is_flagged_and_the_recorded_machine_is_forgotten),
             NT_TEST(a_huge_page_goes_to_whoever_comes_first),
             NT_TEST(recorded_huge_pages_can_be_cut_into_small_ones), NT_TEST(endless_churn_is_folded),
             NT_TEST(a_shared_window_is_one_memory_at_two_addresses),
             NT_TEST(ranks_and_threads_are_seated_as_asked),
             NT_TEST(helper_threads_take_no_cores_from_workers))
