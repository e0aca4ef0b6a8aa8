/* How samples divide into rows, and which of them the filters choose. */
#include "query/match.h"
#include "support/memory_run.h"
#include "support/unit.h"

static void locality_follows_the_machine(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    NT_ADD(&run, 0, 4, .address = 8, .cpu = 0, .node = 0);
    NT_ADD(&run, 0, 1, .address = 8, .cpu = 0, .node = 1, .weight = 3);
    NT_ADD(&run, 0, 2, .address = 8, .cpu = 1, .node = 2);
    NT_ADD(&run, 0, 1, .address = 8, .cpu = 1, .node = NT_NO_NODE);
    NT_ADD(&run, 1, 30, .cpu = 2, .node = NT_NO_NODE);

    const json_t *report = nt_memory_run_json(&run, "thread");
    NT_CHECK_ROWS(report, "thread", "1 0");
    NT_CHECK_ROWS(report, "share", "0.75 0.25");
    NT_CHECK_ROWS(report, "nodes", "{} {'0':4,'1':1,'2':2}");
    NT_CHECK_ROWS(report, "locality",
                  "{'local':0.0,'near':0.0,'remote':0.0,'unknown':0.0} "
                  "{'local':0.4,'near':0.3,'remote':0.2,'unknown':0.1}");
    NT_CHECK_ROWS(report, "other_socket", "0.0 0.2");
    NT_CHECK_ROWS(report, "memory", "{} {'DRAM':0.6,'HBM':0.3,'unknown':0.1}");
    NT_CHECK_VALUE(report, "run.samples", "38");
    NT_CHECK_VALUE(report, "run.addressed", "8");
    NT_CHECK_VALUE(report, "run.node_known", "7");

    report = nt_memory_run_json(&run, "node");
    NT_CHECK_ROWS(report, "node", "0 1 2 null");
    NT_CHECK_ROWS(report, "share", "0.4 0.3 0.2 0.1");
    report = nt_memory_run_json(&run, "cpu");
    NT_CHECK_ROWS(report, "cpu", "2 0 1");
    NT_CHECK_ROWS(report, "cpu_node", "2 0 0");
    report = nt_memory_run_json(&run, "level");
    NT_CHECK_ROWS(report, "name", "'unknown'");
    NT_CHECK_ROWS(report, "samples", "8");
    report = nt_memory_run_json(&run, NULL);
    NT_CHECK_VALUE(report, "matrix.2.cpu_node", "0");
    NT_CHECK_VALUE(report, "matrix.2.node", "2");
    NT_CHECK_VALUE(report, "matrix.2.share", "0.2");
    nt_memory_run_deinit(&run);
}

static void each_host_is_judged_by_its_own_machine(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 2);
    *NT_VEC_PUSH(&run.catalog.hosts) = (struct nt_host){.name = nt_catalog_intern(&run.catalog, "beta"),
                                                        .cpu_nodes = nt_catalog_intern(&run.catalog, "2 0")};
    run.catalog.processes.items[1].host = 1;
    NT_ADD(&run, 0, 2, .address = 8, .cpu = 0, .node = 0);
    NT_ADD(&run, 2, 1, .address = 8, .cpu = 0, .node = 0);
    const json_t *report = nt_memory_run_json(&run, "cpu");
    NT_CHECK_ROWS(report, "name", "'alpha cpu 0' 'beta cpu 0'");
    NT_CHECK_ROWS(report, "locality.remote", "0.0 1.0");
    nt_memory_run_deinit(&run);
}

static void threads_and_ranks_are_listed_without_samples(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 2);
    run.catalog.threads.items[1].threads = 7;
    *NT_VEC_PUSH(&run.catalog.usages) = (struct nt_usage){.thread = 1, .faults = 9, .system_time = 500000000};
    NT_ADD(&run, 3, 1, .weight = 5);
    const json_t *report = nt_memory_run_json(&run, "thread");
    NT_CHECK_ROWS(report, "rank", "1 0 0 1");
    NT_CHECK_ROWS(report, "thread", "1 0 1 0");
    NT_CHECK_ROWS(report, "faults", "0 0 9 0");
    NT_CHECK_ROWS(report, "system_seconds", "0.0 0.0 0.5 0.0");
    NT_CHECK_VALUE(report, "run.threads", "10");
    NT_CHECK_VALUE(report, "run.ranks", "2");
    NT_CHECK_ROWS(nt_memory_run_json(&run, "rank"), "samples", "1 0");
    nt_memory_run_filter(&run, NT_VIEW_RANK, "0");
    NT_CHECK_ROWS(nt_memory_run_json(&run, "thread"), "name", "'rank 0 thread 0' 'rank 0 thread 1'");
    nt_memory_run_deinit(&run);
}

static uint32_t frame_in_module(struct nt_memory_run *run, enum nt_module_kind kind, const char *step)
{
    const uint32_t frame = NT_STACK(run, step);
    run->catalog.frames.items[frame].module = (uint32_t)run->catalog.modules.count;
    NT_VEC_PUSH(&run->catalog.modules)->kind = kind;
    return frame;
}

static void code_is_named_in_the_users_terms(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    NT_ADD(&run, 0, 1, .frame = NT_STACK(&run, "- - 0"), .weight = 4);
    NT_ADD(&run, 0, 1, .frame = NT_STACK(&run, "- - 0"), .weight = 3);
    NT_ADD(&run, 0, 20,
           .frame =
               NT_STACK(&run, "at /usr/vector 9 system inlined", "dot src/a.c 5 inlined", "main src/a.c 30"));
    NT_ADD(&run, 0, 20, .frame = NT_STACK(&run, "dot src/a.c 5"));
    NT_ADD(&run, 0, 9,
           .frame =
               NT_STACK(&run, "copy copy.h 3 system inlined", "memcpy memcpy.c 8 system", "main src/a.c 31"));
    NT_ADD(&run, 0, 2, .frame = frame_in_module(&run, NT_MODULE_VDSO, "- - 0 system"));
    NT_ADD(&run, 0, 1, .frame = frame_in_module(&run, NT_MODULE_KERNEL, "- - 0 system"));
    NT_ADD(&run, 0, 1, .frame = 0);

    const json_t *report = nt_memory_run_json(&run, "function");
    NT_CHECK_ROWS(report, "name", "'dot' 'memcpy' 'app' '[vdso]' '[kernel]' 'unknown'");
    NT_CHECK_ROWS(report, "weight", "40 9 7 2 1 1");
    NT_CHECK_ROWS(nt_memory_run_json(&run, "line"), "name",
                  "'a.c:5' 'copy.h:3' 'app+0x100' 'app+0x200' '[vdso]+0x700' '[kernel]+0x800' 'unknown'");
    report = nt_memory_run_json(&run, "callers");
    NT_CHECK_VALUE(report, "rows.0.name", "'dot'");
    NT_CHECK_VALUE(report, "rows.1.name", "'dot < main a.c:30'");
    NT_CHECK_VALUE(report, "rows.2.call_stack",
                   "[{'function':'memcpy','place':'memcpy.c:8'},{'function':'main','place':'a.c:31'}]");
    nt_memory_run_deinit(&run);
}

static void add_regions(struct nt_memory_run *run)
{
    const uint32_t team =
        nt_memory_run_region(run, 0, NT_ROLE_OMP_PARALLEL, "team", NT_STACK(run, "f a.c 10"));
    const uint32_t twin =
        nt_memory_run_region(run, 0, NT_ROLE_OMP_PARALLEL, "team", NT_STACK(run, "f a.c 10"));
    const uint32_t combined =
        nt_memory_run_region(run, team, NT_ROLE_OMP_LOOP, "combined", NT_STACK(run, "f a.c 10"));
    const uint32_t loop =
        nt_memory_run_region(run, team, NT_ROLE_OMP_LOOP, "loop", NT_STACK(run, "g a.c 14"));
    const uint32_t barrier = nt_memory_run_region(run, team, NT_ROLE_OMP_BARRIER, "barrier", 0);
    const uint32_t task = nt_memory_run_region(run, barrier, NT_ROLE_OMP_TASK, "task", 0);
    const uint32_t idle = nt_memory_run_region(run, 0, NT_ROLE_OMP_IDLE, "idle", 0);
    const uint32_t send = nt_memory_run_region(run, 0, NT_ROLE_MPI_POINT_TO_POINT, "MPI_Send", 0);
    const uint32_t unsampled = nt_memory_run_region(run, 0, NT_ROLE_MPI_BARRIER, "MPI_Barrier", 0);
    const uint32_t contexts[] = {team, twin, combined, task, loop, barrier, idle, send, 0};
    const uint64_t weights[] = {10, 10, 10, 10, 25, 15, 10, 6, 4};
    for (size_t i = 0; i < NT_COUNT_OF(contexts); i++)
        NT_ADD(run, 0, 1, .context = contexts[i], .weight = weights[i]);
    const uint32_t visited[] = {team, twin, combined, loop, unsampled};
    for (size_t i = 0; i < NT_COUNT_OF(visited); i++)
        *NT_VEC_PUSH(&run->catalog.visits) = (struct nt_visits){
            .region = run->catalog.contexts.items[visited[i]].region, .calls = 3, .duration = 1000000000};
    *NT_VEC_PUSH(&run->catalog.usages) = (struct nt_usage){.context = combined, .faults = 77};
}

static void loops_and_tasks_count_for_their_parallel_region(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    add_regions(&run);
    const json_t *report = nt_memory_run_json(&run, "region");
    NT_CHECK_ROWS(report, "name",
                  "'team' 'loop' 'barrier' '[idle workers]' 'MPI_Send' '[outside regions]' 'MPI_Barrier'");
    NT_CHECK_ROWS(report, "weight", "40 25 15 10 6 4 0");
    NT_CHECK_ROWS(report, "visits", "6 3 0 0 0 0 3");
    NT_CHECK_ROWS(report, "seconds", "2.0 1.0 0.0 0.0 0.0 0.0 1.0");
    NT_CHECK_ROWS(report, "faults", "77 0 0 0 0 0 0");
    NT_CHECK_VALUE(report, "total.mpi_share", "0.06");
    NT_CHECK_VALUE(report, "total.openmp_wait_share", "0.25");
    nt_memory_run_deinit(&run);
}

static void a_region_filter_includes_nested_regions(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    add_regions(&run);
    const char *const names[] = {"team", "a.c:10", "f"};
    for (size_t i = 0; i < NT_COUNT_OF(names); i++) {
        nt_memory_run_filter(&run, NT_VIEW_REGION, names[i]);
        NT_CHECK_ROWS(nt_memory_run_json(&run, "region"), "name", "'team' 'loop' 'barrier'");
    }
    nt_memory_run_filter(&run, NT_VIEW_REGION, "MPI_*");
    NT_CHECK_ROWS(nt_memory_run_json(&run, "region"), "share", "1.0 0.0");
    nt_memory_run_filter(&run, NT_VIEW_REGION, "[outside regions]");
    NT_CHECK_VALUE(nt_memory_run_json(&run, "region"), "total.share", "0.04");
    nt_memory_run_deinit(&run);
}

static void add_two_objects_on_two_lines(struct nt_memory_run *run)
{
    const uint32_t grid = nt_memory_run_heap(run, NT_STACK(run, "main src/a.c 3 =grid"), 64);
    const uint32_t table = nt_memory_run_named_object(run, NT_OBJECT_STATIC, "table");
    const uint32_t sweep = NT_STACK(run, "ns::sweep<int>(int) src/a.c 57"),
                   sum = NT_STACK(run, "sum src/b.c 7");
    NT_ADD(run, 0, 5, .object = grid, .frame = sweep, .time = UINT64_C(1000) * NT_MILLISECOND);
    NT_ADD(run, 1, 3, .object = table, .frame = sweep, .time = UINT64_C(2000) * NT_MILLISECOND);
    NT_ADD(run, 3, 2, .object = grid, .frame = sum, .time = UINT64_C(3000) * NT_MILLISECOND);
    NT_ADD(run, 3, 1, .frame = sum);
}

static void views_cross_and_filters_combine(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 2);
    add_two_objects_on_two_lines(&run);
    const json_t *report = nt_memory_run_json(&run, "object,line");
    NT_CHECK_ROWS(report, "name", "'grid | a.c:57' 'table | a.c:57' 'grid | b.c:7'");
    NT_CHECK_ROWS(report, "share", "0.5 0.3 0.2");
    NT_CHECK_ROWS(report, "line_number", "57 57 7");

    const struct {
        enum nt_view view;
        const char *pattern, *samples;
    } cases[] = {
        {NT_VIEW_OBJECT, "grid", "7"},    {NT_VIEW_OBJECT, "a.c:3", "7"}, {NT_VIEW_OBJECT, "@2", "3"},
        {NT_VIEW_LINE, "a.c:57", "8"},    {NT_VIEW_LINE, "src/b.c", "3"}, {NT_VIEW_LINE, "*.c:5-60", "11"},
        {NT_VIEW_FUNCTION, "sweep", "8"}, {NT_VIEW_THREAD, "1", "6"},     {NT_VIEW_RANK, "1-9", "3"},
    };
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++) {
        nt_memory_run_filter(&run, cases[i].view, cases[i].pattern);
        report = nt_memory_run_json(&run, "function");
        NT_CHECK_VALUE(report, "total.samples", cases[i].samples);
        NT_CHECK_VALUE(report, "run.samples", "11");
        nt_memory_run_filter(&run, cases[i].view, NULL);
    }
    nt_memory_run_filter(&run, NT_VIEW_THREAD, "1");
    NT_REQUIRE(nt_time_span_parse("1-3", &run.query.filter.time, NULL));
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "name", "'table'");
    NT_CHECK_VALUE(nt_memory_run_json(&run, "thread"), "rows.0.faults", "absent");
    nt_memory_run_deinit(&run);
}

static void a_filter_that_matches_nothing_names_what_exists(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 2);
    add_two_objects_on_two_lines(&run);
    const struct {
        enum nt_view view;
        const char *pattern, *existing;
    } cases[] = {
        {NT_VIEW_OBJECT, "gri", "'grid', 'table'"},
        {NT_VIEW_LINE, "a.c:5", "'a.c:57', 'b.c:7'"},
        {NT_VIEW_RANK, "2", "are 0-1"},
        {NT_VIEW_THREAD, "5-7", "are 0-1"},
        {NT_VIEW_REGION, "x", "'[outside regions]'"},
    };
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++) {
        nt_memory_run_filter(&run, cases[i].view, cases[i].pattern);
        CU_ASSERT_PTR_NULL(nt_memory_run_json(&run, "cpu"));
        NT_CHECK_CONTAINS(run.error.message, cases[i].pattern);
        NT_CHECK_CONTAINS(run.error.message, cases[i].existing);
        nt_memory_run_filter(&run, cases[i].view, NULL);
    }
    NT_REQUIRE(nt_time_span_parse("11-", &run.query.filter.time, NULL));
    CU_ASSERT_PTR_NULL(nt_memory_run_json(&run, "cpu"));
    NT_CHECK_CONTAINS(run.error.message, "took 10.000 s");
    nt_memory_run_deinit(&run);
}

static void no_sample_is_lost_among_very_many_kinds(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    for (uint32_t i = 0; i < 100000; i++)
        NT_ADD(&run, 0, 1, .address = 8, .cpu = i % 40000, .node = (uint16_t)(i % 4), .weight = 1 + i % 4);
    const json_t *report = nt_memory_run_json(&run, "node");
    NT_CHECK_ROWS(report, "samples", "25000 25000 25000 25000");
    NT_CHECK_ROWS(report, "weight", "100000 75000 50000 25000");
    nt_memory_run_deinit(&run);
}

static void what_users_type_is_read_strictly(void)
{
    const char *const bad_lists[] = {"", "a", "1,", ",1", "3-1", "-1", "1-", "1 2", "1,,2"};
    for (size_t i = 0; i < NT_COUNT_OF(bad_lists); i++)
        CU_ASSERT_FALSE(nt_number_list_is_valid(bad_lists[i]));
    CU_ASSERT(nt_number_list_has("0,2,8-15", 15) && !nt_number_list_has("0,2,8-15", 7));

    struct nt_time_span span;
    const char *const bad_spans[] = {"",    "-",    "2",     "3-2", "2-2",  "-0",
                                     "a-b", "1-2x", "1-2-3", ".-1", "1-nan"};
    for (size_t i = 0; i < NT_COUNT_OF(bad_spans); i++)
        CU_ASSERT_FALSE(nt_time_span_parse(bad_spans[i], &span, NULL));
    CU_ASSERT(nt_time_span_parse("250ms-1.5s", &span, NULL) && span.from == 250000000 &&
              span.to == 1500000000);

    struct nt_grouping grouping;
    const char *const bad_views[] = {"", "obj", "line,", "line,line", "line,cpu,node,rank,object"};
    for (size_t i = 0; i < NT_COUNT_OF(bad_views); i++)
        CU_ASSERT_FALSE(nt_grouping_parse(bad_views[i], &grouping, NULL));

    CU_ASSERT(nt_match_name("a[i]", "a[i]") && !nt_match_name("a[i]", "ai") &&
              nt_match_name("*b?d*", "abbcd"));
    CU_ASSERT(nt_match_function("Memory::grow", "double* ns::Memory::grow<double>(double*&, int) const"));
    CU_ASSERT_FALSE(nt_match_function("row", "ns::Memory::grow"));
    CU_ASSERT_FALSE(nt_match_line("a.c", "src/data.c", 1));
}

NT_TEST_MAIN(NT_TEST(locality_follows_the_machine), NT_TEST(each_host_is_judged_by_its_own_machine),
             NT_TEST(threads_and_ranks_are_listed_without_samples), NT_TEST(code_is_named_in_the_users_terms),
             NT_TEST(loops_and_tasks_count_for_their_parallel_region),
             NT_TEST(a_region_filter_includes_nested_regions), NT_TEST(views_cross_and_filters_combine),
             NT_TEST(a_filter_that_matches_nothing_names_what_exists),
             NT_TEST(no_sample_is_lost_among_very_many_kinds), NT_TEST(what_users_type_is_read_strictly))
