/* Comparisons of made-up runs. */
#include "base/hash.h"
#include "base/text.h"
#include "render/diff.h"
#include "support/memory_run.h"
#include "support/unit.h"

#define SECOND (UINT64_C(1000) * NT_MILLISECOND)

enum {
    MIB = 1 << 20,
    REMOTE_NODE = 2
};

static struct nt_memory_run runs[2], *const before = &runs[0], *const after = &runs[1];
static struct nt_gate gate;
static double noise;

static void begin(void)
{
    nt_memory_run_init(before, 1);
    nt_memory_run_init(after, 1);
    gate = (struct nt_gate){NT_USUALLY_WATCHED, 0.05};
    noise = 0.1;
}

static void end(void)
{
    nt_memory_run_deinit(before);
    nt_memory_run_deinit(after);
}

/** The comparison as JSON, valid until the next; NULL if it is refused. */
static const json_t *compare(void)
{
    struct nt_dataset datasets[2];
    struct nt_profile *profiles[2];
    for (size_t i = 0; i < 2; i++) {
        nt_memory_run_dataset(&runs[i], &datasets[i]);
        profiles[i] = nt_profile_create(&datasets[i], &(struct nt_wrapper_rules){0});
    }
    json_decref(after->parsed);
    after->parsed = NULL;
    struct nt_comparison comparison;
    if (nt_comparison_init(&comparison, profiles[0], profiles[1], noise, &after->error)) {
        size_t size;
        free(after->output);
        FILE *out = open_memstream(&after->output, &size);
        nt_diff_write_json(&(struct nt_diff){&comparison, .gate = gate}, out);
        fclose(out);
        after->parsed = json_loads(after->output, JSON_REJECT_DUPLICATES, NULL);
        NT_REQUIRE(after->parsed);
    }
    nt_comparison_deinit(&comparison);
    for (size_t i = 0; i < 2; i++) {
        nt_profile_destroy(profiles[i]);
        nt_dataset_deinit(&datasets[i]);
    }
    return after->parsed;
}

static uint32_t use(struct nt_memory_run *run, uint32_t frame, uint64_t bytes, size_t samples)
{
    const uint32_t object = nt_memory_run_heap(run, frame, bytes);
    NT_ADD(run, 0, samples, .object = object, .weight = NT_MILLISECOND);
    return object;
}
#define USE(run, bytes, samples, ...) use(run, NT_STACK(run, __VA_ARGS__), bytes, samples)

static const char *site_of(const json_t *row, const char *side)
{
    const char *site = json_string_value(json_object_get(json_object_get(row, side), "site"));
    return site ? site : "none";
}

/** Checks that a row of @p table has the two @p sites, as in "a.c:1 a.c:2". */
static void check_pair(const char *table, const char *sites)
{
    const json_t *rows = json_object_get(after->parsed, table);
    char *all = NULL, *wanted = nt_text_format("[%s]", sites);
    for (size_t i = 0; i < json_array_size(rows); i++)
        nt_text_append(&all, "[%s %s]", site_of(json_array_get(rows, i), "before"),
                       site_of(json_array_get(rows, i), "after"));
    NT_CHECK_CONTAINS(all, wanted);
    nt_free(all);
    nt_free(wanted);
}

static void objects_are_matched_across_an_edit(void)
{
    begin();
    USE(before, MIB, 500, "main /old/a.c 10 =grid");
    USE(before, MIB, 500, "main /old/a.c 11 =halo");
    USE(before, MIB, 500, "main /old/a.c 12 =dropped");
    USE(before, MIB, 500, "setup /old/a.c 30 =moved");
    USE(before, MIB, 500, "solve /old/b.c 7 =work");
    USE(before, MIB, 500, "other /old/a.c 50");
    USE(after, MIB, 500, "main /new/a.c 12 =added");
    USE(after, MIB, 500, "main /new/a.c 20 =halo");
    USE(after, MIB, 250, "main /new/a.c 21 =grid"); /* The compiler has made two calls of one. */
    USE(after, MIB, 250, "main /new/a.c 21 =grid");
    USE(after, MIB, 500, "prepare /new/a.c 40 =moved");
    USE(after, MIB, 500, "solve /new/c.c 9 =work");
    USE(after, MIB, 500, "other /new/a.c 50 =named");
    const json_t *diff = compare();
    static const char *const pairs[] = {"a.c:10 a.c:21", "a.c:11 a.c:20", "a.c:12 none",  "none a.c:12",
                                        "a.c:30 a.c:40", "b.c:7 c.c:9",   "a.c:50 a.c:50"};
    for (size_t i = 0; i < NT_COUNT_OF(pairs); i++)
        check_pair("objects", pairs[i]);
    NT_CHECK_VALUE(diff, "objects.0.presence", "'new'");
    NT_CHECK_VALUE(diff, "objects.1.presence", "'gone'");
    NT_CHECK_VALUE(diff, "objects.2.changed", "false");
    NT_CHECK_VALUE(diff, "regression", "false");
    NT_ADD(after, 0, 1, .object = nt_memory_run_named_object(after, NT_OBJECT_STATIC, "rare"));
    NT_CHECK_VALUE(compare(), "objects.7.presence", "'unsure'");
    end();
}

static void instances_are_matched_by_their_owners(void)
{
    begin();
    USE(before, MIB, 500, "Matrix m.h 3 =v", "main a.c 10 =a.v");
    USE(before, MIB, 100, "Matrix m.h 3 =v", "main a.c 11 =b.v");
    USE(before, MIB, 50, "List l.h 4 =items", "main a.c 12 =list.items");
    USE(after, MIB, 100, "Matrix m.h 3 =v", "main a.c 10 =b.v");
    USE(after, MIB, 500, "Matrix m.h 3 =v", "main a.c 11 =a.v");
    USE(after, MIB, 50, "List l.h 4 =items", "main a.c 12 =list.items");
    USE(after, MIB, 0, "List l.h 4 =items", "main a.c 13 =added.items");
    const json_t *diff = compare();
    NT_CHECK_VALUE(diff, "changed", "false");
    NT_CHECK_VALUE(diff, "objects.2.before.name", "'items'");
    NT_CHECK_VALUE(diff, "objects.2.after.name", "'list.items'");
    end();
}

static void nameless_ones_go_by_order_and_likeness(void)
{
    begin();
    USE(before, MIB, 0, "main a.c 9");
    USE(before, MIB, 500, "main a.c 10");
    USE(before, UINT64_C(8) * MIB, 500, "main a.c 14");
    USE(after, UINT64_C(8) * MIB, 500, "main a.c 18");
    USE(after, UINT64_C(3) * MIB, 500, "main a.c 14");
    USE(after, MIB, 2000, "main a.c 13");
    USE(after, MIB, 1, "main a.c 12");
    compare();
    check_pair("objects", "a.c:9 a.c:12");
    check_pair("objects", "a.c:10 a.c:13");
    check_pair("objects", "a.c:14 a.c:18");
    check_pair("objects", "none a.c:14");
    end();
}

static void one_site_is_told_apart_by_its_callers(void)
{
    begin();
    USE(before, MIB, 100, "Matrix m.h 5 =data", "left a.c 10");
    USE(before, MIB, 900, "Matrix m.h 5 =data", "right a.c 20");
    USE(after, MIB, 900, "Matrix m.h 6 =data", "right a.c 10");
    USE(after, MIB, 100, "Matrix m.h 6 =data", "left a.c 20");
    const json_t *diff = compare();
    NT_CHECK_VALUE(diff, "changed", "false");
    NT_CHECK_VALUE(diff, "objects.0.before.caller", "'a.c:20'");
    NT_CHECK_VALUE(diff, "objects.0.after.caller", "'a.c:10'");
    end();
}

static void visit(struct nt_memory_run *run, enum nt_role role, const char *step, uint64_t calls,
                  size_t samples)
{
    const uint32_t context = nt_memory_run_region(run, 0, role, "construct", NT_STACK(run, step));
    *NT_VEC_PUSH(&run->catalog.visits) =
        (struct nt_visits){.region = run->catalog.contexts.items[context].region, .calls = calls};
    NT_ADD(run, 0, samples, .context = context, .weight = NT_MILLISECOND);
}

static void a_new_region_does_not_displace_the_others_and_waiting_is_not_judged(void)
{
    begin();
    visit(before, NT_ROLE_OMP_PARALLEL, "main a.c 20", 100, 1000);
    visit(before, NT_ROLE_OMP_IMPLICIT_BARRIER, "main a.c 21", 100, 100);
    visit(after, NT_ROLE_OMP_PARALLEL, "main a.c 20", 1, 10);
    visit(after, NT_ROLE_OMP_PARALLEL, "main a.c 24", 100, 1000);
    visit(after, NT_ROLE_OMP_IMPLICIT_BARRIER, "main a.c 25", 100, 3000);
    NT_ADD(after, 0, 3000, .frame = NT_STACK(after, "gomp_team_start - 0 system"), .weight = NT_MILLISECOND);
    const json_t *diff = compare();
    check_pair("regions", "a.c:20 a.c:24");
    check_pair("regions", "none a.c:20");
    NT_CHECK_VALUE(diff, "regions.0.time.verdict", "'unclear'");
    NT_CHECK_VALUE(diff, "changed", "false");
    end();
}

/** Each of 200 objects gets about 40 ms, half of it remote, in samples of @p weight ms. */
static void sample_by_chance(struct nt_memory_run *run, uint64_t weight, uint64_t *random)
{
    for (int line = 1; line <= 200; line++) {
        char *step = nt_text_format("main a.c %d =v%d", line, line);
        const uint32_t object = USE(run, MIB, 0, step);
        nt_free(step);
        for (int tick = 0; tick < 400; tick++)
            if (nt_random_next(random) % (10 * weight) == 0)
                NT_ADD(run, 0, 1, .object = object, .weight = weight * NT_MILLISECOND,
                       .node = nt_random_next(random) % 2 ? REMOTE_NODE : 0);
    }
}

static void chance_is_no_change_whatever_the_thinning(void)
{
    uint64_t random = 7;
    for (unsigned trial = 0; trial < 30; trial++) {
        begin();
        noise = 0;
        sample_by_chance(before, 1, &random);
        sample_by_chance(after, UINT64_C(1) << trial % 6, &random);
        NT_CHECK_VALUE(compare(), "changed", "false");
        end();
    }
}

static void a_row_shows_what_the_total_hides(void)
{
    begin();
    USE(before, MIB, 9000, "main a.c 1 =big");
    USE(before, MIB, 1000, "main a.c 2 =small");
    USE(after, MIB, 9000, "main a.c 1 =big");
    USE(after, MIB, 2000, "main a.c 2 =small");
    const json_t *diff = compare();
    NT_CHECK_VALUE(diff, "total.time.verdict", "'same'");
    NT_CHECK_VALUE(diff, "objects.0.time.verdict", "'worse'");
    NT_CHECK_VALUE(diff, "regressions", "{'time':0.1}");
    gate.threshold = 0.11;
    NT_CHECK_VALUE(compare(), "regression", "false");
    gate.threshold = 0;
    const size_t samples = before->samples.count;
    NT_ADD(before, 0, 900, .object = 1, .weight = NT_MILLISECOND); /* Then the work has only moved. */
    NT_CHECK_VALUE(compare(), "regression", "false");
    before->samples.count = samples;
    before->catalog.processes.items[0].tallies[NT_TALLY_LOST_RING_FULL] = 1000;
    NT_CHECK_VALUE(compare(), "changed", "false");
    end();
}

static void each_measure_can_stop_the_gate(void)
{
    begin();
    USE(before, MIB, 1000, "main a.c 1 =grid");
    const uint32_t grid = USE(after, MIB, 500, "main a.c 1 =grid");
    NT_ADD(after, 0, 500, .object = grid, .weight = NT_MILLISECOND, .node = REMOTE_NODE);
    NT_ADD(after, 0, 1000, .object = grid, .weight = 20, .touch = true);
    NT_VEC_PUSH(&before->catalog.usages)->faults = 10000;
    NT_ADD(before, 0, 500, .weight = 20, .touch = true);
    NT_VEC_PUSH(&after->catalog.usages)->faults = 30000;
    after->catalog.run.end += UINT64_C(10000) * NT_MILLISECOND;
    const json_t *diff = compare();
    NT_CHECK_VALUE(diff, "regressions", "{'remote':0.5,'faults':2.0}");
    NT_CHECK_VALUE(diff, "objects.0.faults.verdict", "'worse'");
    NT_CHECK_VALUE(diff, "total.run_time.verdict", "'unclear'");
    gate.watched = 1 << NT_METRIC_RUN_TIME;
    NT_CHECK_VALUE(compare(), "regressions", "{'run_time':1.0}");
    end();
}

static void faults_with_system_time_confirm_a_change_of_run_time(void)
{
    begin();
    USE(before, MIB, 1000, "main a.c 1 =grid");
    USE(after, MIB, 1000, "main a.c 1 =grid");
    struct nt_usage *first = NT_VEC_PUSH(&before->catalog.usages);
    struct nt_usage *second = NT_VEC_PUSH(&after->catalog.usages);
    const struct nt_usage little = {.faults = 10000, .system_time = SECOND};
    const struct nt_usage much = {.faults = 1000000, .system_time = 10 * SECOND};
    after->catalog.run.end += 10 * SECOND;
    *first = little, *second = much;
    NT_CHECK_VALUE(compare(), "total.run_time.verdict", "'worse'");
    second->faults = little.faults; /* As when a program polls. */
    NT_CHECK_VALUE(compare(), "total.run_time.verdict", "'unclear'");
    second->faults = much.faults, second->system_time = little.system_time;
    NT_CHECK_VALUE(compare(), "total.run_time.verdict", "'unclear'");
    *first = much, *second = little;
    NT_CHECK_VALUE(compare(), "total.run_time.verdict", "'unclear'");
    before->catalog.run.end += 30 * SECOND;
    NT_CHECK_VALUE(compare(), "total.run_time.verdict", "'better'");
    end();
}

static void unlike_units_are_refused(void)
{
    begin();
    struct nt_process *first = before->catalog.processes.items, *second = after->catalog.processes.items;
    second->sampler = nt_catalog_intern(&after->catalog, "signal");
    NT_CHECK_VALUE(compare(), "total.faults.verdict", "'unknown'");
    second->sampler = nt_catalog_intern(&after->catalog, "ibs");
    second->unit = NT_UNIT_ACCESSES;
    CU_ASSERT_PTR_NULL(compare());
    NT_CHECK_CONTAINS(after->error.message,
                      "CPU time (sampler timer), and the second accesses (sampler ibs)");
    first->sampler = nt_catalog_intern(&before->catalog, "pebs");
    first->unit = NT_UNIT_ACCESSES;
    CU_ASSERT_PTR_NULL(compare());
    first->sampler = nt_catalog_intern(&before->catalog, "ibs");
    CU_ASSERT_PTR_NOT_NULL(compare());
    end();
}

NT_TEST_MAIN(NT_TEST(objects_are_matched_across_an_edit), NT_TEST(instances_are_matched_by_their_owners),
             NT_TEST(nameless_ones_go_by_order_and_likeness), NT_TEST(one_site_is_told_apart_by_its_callers),
             NT_TEST(a_new_region_does_not_displace_the_others_and_waiting_is_not_judged),
             NT_TEST(chance_is_no_change_whatever_the_thinning), NT_TEST(a_row_shows_what_the_total_hides),
             NT_TEST(each_measure_can_stop_the_gate),
             NT_TEST(faults_with_system_time_confirm_a_change_of_run_time), NT_TEST(unlike_units_are_refused))
