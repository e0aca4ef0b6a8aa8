/* Reports as text and CSV. */
#include "base/text.h"
#include "query/figures.h"
#include "support/memory_run.h"
#include "support/unit.h"

#include <string.h>

/** Thread 0 placed both arrays on node 0, and thread 1 uses them from the other package. */
static void start_serial_placement(struct nt_memory_run *run)
{
    nt_memory_run_init(run, 2);
    const uint32_t init = NT_STACK(run, "init solver.c 20"), sweep = NT_STACK(run, "sweep solver.c 57");
    const uint32_t team =
        nt_memory_run_region(run, 0, NT_ROLE_OMP_PARALLEL, "parallel sweep solver.c:55", sweep);
    const uint32_t send = nt_memory_run_region(run, 0, NT_ROLE_MPI_POINT_TO_POINT, "MPI_Send", 0);
    const uint32_t objects[] = {
        nt_memory_run_heap(
            run, NT_STACK(run, "xmalloc util.c 5 wrapper", "setup solver.c 11 =grid", "main solver.c 90"),
            8000000),
        nt_memory_run_heap(run, NT_STACK(run, "setup solver.c 12 =weights"), 8000000),
    };
    for (size_t i = 0; i < NT_COUNT_OF(objects); i++) {
        NT_ADD(run, 0, 1, .touch = true, .object = objects[i], .frame = init, .weight = 2000, .size = 13);
        for (uint32_t thread = 0; thread < 2; thread++)
            NT_ADD(run, thread, i ? 100 : 300, .object = objects[i], .frame = sweep, .context = team,
                   .cpu = 2 * thread, .weight = NT_MILLISECOND, .address = 1 + thread * 50,
                   .block_size = 100);
    }
    NT_ADD(run, 2, 200, .context = send, .weight = NT_MILLISECOND, .node = NT_NO_NODE);
}

static void the_summary_tells_the_story(void)
{
    struct nt_memory_run run;
    start_serial_placement(&run);
    const char *text = nt_memory_run_text(&run, NULL, 80, 5);
    NT_CHECK_CONTAINS(text, "app: 2 ranks, 4 threads, 10 s on alpha");
    NT_CHECK_CONTAINS(text, "50.0% local, 50.0% remote; 50.0% to another socket");
    NT_CHECK_CONTAINS(text, "20.0% of CPU time in MPI");
    NT_CHECK_CONTAINS(text, "CPU \\ memory  node 0  node 2\n"
                            "      node 0   50.0%       -\n"
                            "      node 2   50.0%       -\n");
    NT_CHECK_CONTAINS(text, "75.0%   50.0%  grid      7.63 MiB  solver.c:11  solver.c:20\n");
    NT_CHECK_CONTAINS(text, "cache hits included");
    NT_CHECK_CONTAINS(text, "timer, 1000 samples per CPU second (1000 requested)");
    NT_CHECK_CONTAINS(text, "numatrace report out --by offset --object grid\n");
    CU_ASSERT_PTR_NULL(strstr(text, "Warning"));
    nt_memory_run_filter(&run, NT_VIEW_OBJECT, "grid");
    text = nt_memory_run_text(&run, "offset", 0, 5);
    NT_CHECK_CONTAINS(text, "7.63 MiB at its peak per rank");
    NT_CHECK_CONTAINS(text, "called from setup (solver.c:11), the site");
    NT_CHECK_CONTAINS(text, "first touched in init (solver.c:20); by thread 0; on node 0; pages of 4 KiB");
    nt_memory_run_deinit(&run);
}

static void flaws_in_the_data_are_told(void)
{
    struct nt_memory_run run;
    start_serial_placement(&run);
    struct nt_process *process = &run.catalog.processes.items[1];
    run.catalog.run.world_size = 6;
    process->rank = 2;
    process->flags = 0;
    process->tallies[NT_TALLY_LOST_RING_FULL] = 200;
    process->tallies[NT_TALLY_LOST_THROTTLED] = 50;
    process->tallies[NT_TALLY_THINNED_SAMPLES] = 3000;
    nt_catalog_note(&run.catalog, "app has changed since the run");
    run.damaged_thread = 1;
    const json_t *report = nt_memory_run_json(&run, NULL);
    NT_CHECK_VALUE(report, "run.complete", "false");
    NT_CHECK_VALUE(report, "run.samples", "1000");
    NT_CHECK_VALUE(report, "run.lost", "250");
    NT_CHECK_VALUE(report, "run.lost_by_cause.throttled", "50");
    NT_CHECK_VALUE(report, "run.real_rate", "4000.0");
    NT_CHECK_VALUE(report, "run.missing_ranks", "[1,3,4,5]");

    run.catalog.run.complete = false;
    process->ending = NT_ENDING_MPI_ABORT;
    NT_CHECK_VALUE(nt_memory_run_json(&run, NULL), "run.incomplete_ranks",
                   "[{'rank':2,'ending':'mpi-abort'}]");
    const char *text = nt_memory_run_text(&run, NULL, 0, 5);
    const char *const parts[] = {"rank 2 called MPI_Abort",
                                 "no trace of ranks 1,3-5",
                                 "1 thread are damaged",
                                 "250 samples lost (20.0%): 200 to full buffers, 50 to the kernel's",
                                 "3,000 samples were thinned",
                                 "would add heap objects",
                                 "app has changed"};
    for (size_t i = 0; i < NT_COUNT_OF(parts); i++)
        NT_CHECK_CONTAINS(text, parts[i]);
    nt_memory_run_deinit(&run);
}

static void every_view_copes_with_an_empty_run(void)
{
    for (uint32_t ranks = 0; ranks < 2; ranks++) {
        struct nt_memory_run run;
        nt_memory_run_init(&run, ranks);
        for (enum nt_view view = 0; view <= NT_VIEW_COUNT; view++) {
            const char *name = view < NT_VIEW_COUNT ? nt_view_name(view) : NULL;
            NT_CHECK_VALUE(nt_memory_run_json(&run, name), "total.samples", "0");
            NT_CHECK_CONTAINS(nt_memory_run_csv(&run, name), "name,samples,share,");
            CU_ASSERT_PTR_NULL(strstr(nt_memory_run_text(&run, name, 40, 5), "nan"));
        }
        nt_memory_run_deinit(&run);
    }
}

static size_t widest_line(const char *text)
{
    size_t widest = 0;
    char *copy = nt_text_copy(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        if (!nt_text_starts_with(line, "Next"))
            widest = NT_MAX(widest, nt_text_width(line));
    nt_free(copy);
    return widest;
}

static void text_fits_a_terminal_and_is_whole_in_a_pipe(void)
{
    struct nt_memory_run run;
    start_serial_placement(&run);
    char *name = nt_text_format("größe_%0120d_格子格子格子格子", 0);
    NT_ADD(&run, 0, 999, .object = nt_memory_run_named_object(&run, NT_OBJECT_STATIC, name),
           .weight = NT_MILLISECOND);
    const char *const views[] = {NULL, "object", "region", "thread", "object,line,thread,offset"};
    for (size_t width = 30; width < 130; width += 11) {
        for (size_t i = 0; i < NT_COUNT_OF(views); i++) {
            const char *text = nt_memory_run_text(&run, views[i], width, 5);
            CU_ASSERT(widest_line(text) <= width);
            CU_ASSERT_PTR_NULL(strstr(text, "\\x")); /* No character was cut in half. */
        }
    }
    NT_CHECK_CONTAINS(nt_memory_run_text(&run, "object", 80, 5), "größe_");
    const char *text = nt_memory_run_text(&run, "object", 0, 1);
    NT_CHECK_CONTAINS(text, name);
    NT_CHECK_CONTAINS(text, "44.5% in 2 more rows");
    CU_ASSERT_PTR_NULL(strstr(text, "grid"));
    nt_free(name);
    nt_memory_run_deinit(&run);
}

static void names_stay_text(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    NT_ADD(&run, 0, 3, .object = nt_memory_run_named_object(&run, NT_OBJECT_MAPPING, "\033[2J\n\xc2\x9b%s"));
    NT_ADD(&run, 0, 2, .object = nt_memory_run_named_object(&run, NT_OBJECT_MAPPING, "=SUM(1,\"2\")"),
           .node = 2);
    NT_ADD(&run, 0, 1, .object = nt_memory_run_named_object(&run, NT_OBJECT_MAPPING, " @x"));
    nt_catalog_note(&run.catalog, "\033]0;title\a");
    const char *text = nt_memory_run_text(&run, NULL, 0, 5);
    NT_CHECK_CONTAINS(text, "\\x1b[2J\\x0a\\xc2\\x9b%s");
    CU_ASSERT_PTR_NULL(strpbrk(text, "\033\a\x9b"));
    text = nt_memory_run_csv(&run, "object");
    NT_CHECK_CONTAINS(text, ",nodes_0,nodes_2,locality_local,");
    NT_CHECK_CONTAINS(text, "\r\n\"'=SUM(1,\"\"2\"\")\",2,0.333333333333,2,2,2,0,2,0.0,");
    NT_CHECK_CONTAINS(text, "\r\n' @x,1,");
    CU_ASSERT_PTR_NULL(strchr(text, '\033'));
    const json_t *row = json_array_get(json_object_get(nt_memory_run_json(&run, "object"), "rows"), 0);
    CU_ASSERT_STRING_EQUAL(json_string_value(json_object_get(row, "name")), "\033[2J\n\xc2\x9b%s");
    nt_memory_run_deinit(&run);
}

static void figures_never_round_to_nothing_or_everything(void)
{
    CU_ASSERT_STRING_EQUAL(nt_figure_percent(0.00001).text, "<0.1%");
    CU_ASSERT_STRING_EQUAL(nt_figure_percent(0.99999).text, "99.9%");
    CU_ASSERT_STRING_EQUAL(nt_figure_percent(1).text, "100%");
    CU_ASSERT_STRING_EQUAL(nt_figure_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    CU_ASSERT_STRING_EQUAL(nt_figure_bytes((1 << 20) - 1).text, "1.00 MiB");
    CU_ASSERT_STRING_EQUAL(nt_figure_time(12345678).text, "12.3 ms");
}

NT_TEST_MAIN(NT_TEST(the_summary_tells_the_story), NT_TEST(flaws_in_the_data_are_told),
             NT_TEST(every_view_copes_with_an_empty_run),
             NT_TEST(text_fits_a_terminal_and_is_whole_in_a_pipe), NT_TEST(names_stay_text),
             NT_TEST(figures_never_round_to_nothing_or_everything))
