/* The names, sizes and first touches of objects. */
#include "support/memory_run.h"
#include "support/unit.h"

enum {
    PAGE = 4096,
    SMALL_PAGE_CODE = 13,
    HUGE_PAGE = 2 << 20,
    HUGE_PAGE_CODE = 22,
    BLOCK = 1 << 30,
    BLOCK_SIZE = 16 << 20
};

static void add_heap(struct nt_memory_run *run, uint64_t weight, uint32_t frame)
{
    NT_ADD(run, 0, 1, .object = nt_memory_run_heap(run, frame, 100), .weight = weight);
}

static void the_site_is_the_users_innermost_line(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    add_heap(&run, 9,
             NT_STACK(&run, "new - 0 system", "resize vector 1 system inlined =impl", "setup a.c 4",
                      "main a.c 20"));
    add_heap(&run, 8, NT_STACK(&run, "xmalloc util.c 2 wrapper =block", "setup a.c 5 =u", "main a.c 20"));
    add_heap(&run, 7, NT_STACK(&run, "xmalloc util.c 2 wrapper =block", "setup a.c 6", "main a.c 20 =outer"));
    add_heap(&run, 6,
             NT_STACK(&run, "xmalloc util.c 2 wrapper", "grow util.c 9 wrapper", "start - 0 system"));
    add_heap(&run, 5, NT_STACK(&run, "new - 0 system wrapper", "progress - 0 system", "clone - 0 system"));
    add_heap(&run, 4, NT_STACK(&run, "- - 0"));
    add_heap(&run, 3, 0);
    add_heap(&run, 2, NT_STACK(&run, "grow_list - 0 system", "PMPI_Init - 0 system", "main a.c 19"));
    const json_t *report = nt_memory_run_json(&run, "object");
    NT_CHECK_ROWS(report, "site", "'a.c:4' 'a.c:5' 'a.c:6' 'util.c:9' 'progress' 'app+0x1000' null 'a.c:19'");
    NT_CHECK_ROWS(report, "name",
                  "'a.c:4' 'u' 'a.c:6' 'util.c:9' 'progress' 'app+0x1000' '[heap]' '[within MPI_Init]'");
    NT_CHECK_VALUE(report, "rows.1.allocation_stack.0", "{'function':'xmalloc','place':'util.c:2'}");

    run.query.wrapper_rules.wrappers = (struct nt_patterns){(const char *[]){"setup"}, 1};
    NT_CHECK_VALUE(nt_memory_run_json(&run, "object"), "rows.1.site", "'a.c:20'");
    run.query.wrapper_rules.not_wrappers = (struct nt_patterns){(const char *[]){"xmalloc"}, 1};
    report = nt_memory_run_json(&run, "object");
    NT_CHECK_VALUE(report, "rows.1.site", "'util.c:2'");
    NT_CHECK_VALUE(report, "rows.2.site", "'util.c:2'");
    NT_CHECK_CONTAINS(nt_memory_run_text(&run, "object", 0, 9), "block @3");
    nt_memory_run_deinit(&run);
}

static void a_librarys_thread_local_block_is_not_named_after_its_first_user(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    add_heap(&run, 1, NT_STACK(&run, "__tls_get_addr - 0 system", "work lib.c 6 =sum"));
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "name", "'[thread-local data]'");
    nt_memory_run_deinit(&run);
}

static void twins_go_by_the_nearest_names_that_differ(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    add_heap(&run, 10, NT_STACK(&run, "Matrix m.h 3 =v", "Grid g.h 5 =u.v", "main a.c 20 =grid.u.v"));
    add_heap(&run, 9, NT_STACK(&run, "Matrix m.h 3 =v", "Grid g.h 5 =w.v", "main a.c 20 =grid.w.v"));
    add_heap(&run, 8, NT_STACK(&run, "Matrix m.h 3 =v", "Square m.h 8 =v", "main a.c 19 =square.v"));
    add_heap(&run, 7, NT_STACK(&run, "Matrix m.h 3 =v", "solve a.c 9", "main a.c 21 =unrelated"));
    add_heap(&run, 6, NT_STACK(&run, "grow l.h 7 =items", "main a.c 22 =list.items"));
    add_heap(&run, 5, NT_STACK(&run, "grow l.h 7 =items", "main a.c 23 =list.items"));
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "name", "'u.v' 'w.v' 'square.v' 'v' 'items' 'items'");
    nt_memory_run_filter(&run, NT_VIEW_OBJECT, "w.v");
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "name", "'w.v'");
    nt_memory_run_filter(&run, NT_VIEW_OBJECT, "v");
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "name", "'u.v' 'w.v' 'square.v' 'v'");
    nt_memory_run_deinit(&run);
}

static void peaks_of_one_stack_add_up_if_they_overlap(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    const uint32_t frame = NT_STACK(&run, "main a.c 3 =buffer");
    add_heap(&run, 1, frame);
    add_heap(&run, 1, frame);
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "bytes", "200");
    run.catalog.object_uses.items[0].last_released = NT_RUN_START + 1;
    run.catalog.object_uses.items[1].first_allocated = NT_RUN_START + 2;
    const json_t *report = nt_memory_run_json(&run, "object");
    NT_CHECK_ROWS(report, "bytes", "100");
    NT_CHECK_ROWS(report, "bytes_all_ranks", "100");
    nt_memory_run_deinit(&run);
}

static void only_sampled_objects_have_rows_and_equal_ones_share_one(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 2);
    nt_memory_run_heap(&run, NT_STACK(&run, "main a.c 1 =unused"), 8);
    NT_ADD(&run, 0, 3, .object = nt_memory_run_named_object(&run, NT_OBJECT_THREAD_LOCAL, "scratch"));
    NT_ADD(&run, 0, 2, .object = nt_memory_run_named_object(&run, NT_OBJECT_MAPPING, "/dev/shm/x"));
    NT_ADD(&run, 2, 2, .object = nt_memory_run_named_object(&run, NT_OBJECT_MAPPING, "/dev/shm/x"));
    NT_ADD(&run, 0, 1, .address = 8);
    NT_ADD(&run, 0, 1, .object = nt_memory_run_named_object(&run, (enum nt_object_kind)99, "future"));
    NT_ADD(&run, 0, 50, .frame = 0);
    const json_t *report = nt_memory_run_json(&run, "object");
    NT_CHECK_ROWS(report, "name", "'/dev/shm/x' 'scratch' 'unknown'");
    NT_CHECK_ROWS(report, "kind", "'mapping' 'static' 'unknown'");
    NT_CHECK_ROWS(report, "samples", "4 3 2");
    NT_CHECK_ROWS(report, "first_touch", "null null null");
    nt_memory_run_deinit(&run);
}

/** Object 1, which is sampled once. */
static void start_with_one_block(struct nt_memory_run *run, uint32_t ranks)
{
    nt_memory_run_init(run, ranks);
    NT_ADD(run, 0, 1, .object = nt_memory_run_heap(run, NT_STACK(run, "main a.c 3 =grid"), BLOCK_SIZE));
}

static void touch(struct nt_memory_run *run, uint32_t thread, uint64_t offset, struct nt_sample sample)
{
    sample.touch = true;
    sample.object = 1;
    sample.block_address = BLOCK + 16;
    sample.block_size = BLOCK_SIZE;
    sample.address = sample.block_address + offset;
    sample.size = sample.size ? sample.size : SMALL_PAGE_CODE;
    nt_memory_run_add(run, thread, 1, sample);
}

static void sizes_are_those_of_the_largest_rank(void)
{
    struct nt_memory_run run;
    start_with_one_block(&run, 2);
    run.catalog.object_uses.items[1] = (struct nt_object_use){.object = 1,
                                                              .process = 1,
                                                              .peak_bytes = 100,
                                                              .allocations = 3,
                                                              .releases = 3,
                                                              .lifetime = 2000000000,
                                                              .estimated = true};
    const json_t *report = nt_memory_run_json(&run, "object");
    NT_CHECK_ROWS(report, "bytes", "16777216");
    NT_CHECK_ROWS(report, "bytes_all_ranks", "16777316");
    NT_CHECK_ROWS(report, "bytes_estimated", "true");
    NT_CHECK_ROWS(report, "allocations", "4");
    NT_CHECK_ROWS(report, "lifetime_seconds", "3.0");
    nt_memory_run_filter(&run, NT_VIEW_RANK, "0");
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "allocations", "1");
    nt_memory_run_deinit(&run);
}

static void the_first_touch_is_the_line_that_placed_most_bytes(void)
{
    struct nt_memory_run run;
    start_with_one_block(&run, 1);
    const uint32_t clear =
        NT_STACK(&run, "memset - 0 system", "fill vector 7 system inlined", "init a.c 9", "main a.c 4");
    const uint32_t small = NT_STACK(&run, "poke a.c 30"), later = NT_STACK(&run, "sweep a.c 50");
    for (uint64_t page = 1; page <= 3; page++)
        touch(&run, 1, page * HUGE_PAGE,
              (struct nt_sample){.frame = clear, .size = HUGE_PAGE_CODE, .node = 2});
    for (uint64_t page = 1; page <= 64; page++)
        touch(&run, 0, page * PAGE, (struct nt_sample){.frame = small, .weight = 8});
    touch(&run, 0, HUGE_PAGE,
          (struct nt_sample){.frame = later, .weight = 100000, .flags = NT_ACCESS_REFAULT});
    const json_t *report = nt_memory_run_json(&run, "object");
    NT_CHECK_ROWS(report, "first_touch", "'a.c:9'");
    NT_CHECK_ROWS(
        report, "placement",
        "{'origin':'first-touch','function':'init','line_share':0.75,'thread':1,'node':2,'page_size':2097152,"
        "'threads':{'0':0.25,'1':0.75},'nodes':{'0':0.25,'2':0.75},'touched_bytes':8388608,'faults':515,"
        "'refaults':100000,'estimated':false}");
    NT_CHECK_VALUE(report, "run.samples", "1");
    nt_memory_run_deinit(&run);
}

static void a_header_or_a_stray_page_is_no_first_touch(void)
{
    struct nt_memory_run run;
    start_with_one_block(&run, 1);
    const uint32_t header = NT_STACK(&run, "malloc - 0 system", "main a.c 3"),
                   poke = NT_STACK(&run, "poke a.c 30");
    touch(&run, 0, 0, (struct nt_sample){.frame = header, .size = HUGE_PAGE_CODE});
    touch(&run, 0, BLOCK_SIZE - 1, (struct nt_sample){.frame = header, .weight = 64});
    touch(&run, 0, HUGE_PAGE, (struct nt_sample){.frame = poke});
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "first_touch", "null");
    touch(&run, 0, HUGE_PAGE + PAGE, (struct nt_sample){.frame = poke, .flags = NT_ACCESS_ESTIMATED});
    const json_t *report = nt_memory_run_json(&run, "object");
    NT_CHECK_ROWS(report, "first_touch", "'a.c:30'");
    NT_CHECK_ROWS(report, "placement.estimated", "true");
    nt_memory_run_deinit(&run);
}

static void library_code_is_never_given_as_the_first_touch(void)
{
    struct nt_memory_run run;
    start_with_one_block(&run, 1);
    const uint32_t whole = NT_STACK(&run, "memset - 0 system", "init a.c 9");
    touch(&run, 1, HUGE_PAGE,
          (struct nt_sample){.frame = NT_STACK(&run, "memset - 0 system"), .weight = 3000});
    touch(&run, 1, PAGE, (struct nt_sample){.frame = whole, .weight = 2});
    const json_t *report = nt_memory_run_json(&run, "object");
    NT_CHECK_ROWS(report, "first_touch", "null");
    NT_CHECK_ROWS(report, "placement.function", "'memset'");
    NT_CHECK_ROWS(report, "placement.thread", "1");
    touch(&run, 1, PAGE, (struct nt_sample){.frame = whole, .weight = 1000});
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "first_touch", "'a.c:9'");
    nt_memory_run_deinit(&run);
}

static void recycled_blocks_inherit_their_placement_unless_they_fault(void)
{
    struct nt_memory_run run;
    start_with_one_block(&run, 1);
    run.catalog.object_uses.items[0].probed = 10;
    run.catalog.object_uses.items[0].recycled = 9;
    const uint32_t fill = NT_STACK(&run, "fill a.c 9");
    touch(&run, 0, PAGE, (struct nt_sample){.frame = fill, .weight = 10});
    const json_t *report = nt_memory_run_json(&run, "object");
    NT_CHECK_ROWS(report, "placement.origin", "'inherited'");
    NT_CHECK_ROWS(report, "first_touch", "null");
    touch(&run, 0, HUGE_PAGE, (struct nt_sample){.frame = fill, .weight = BLOCK_SIZE / PAGE});
    NT_CHECK_ROWS(nt_memory_run_json(&run, "object"), "first_touch", "'a.c:9'");
    nt_memory_run_deinit(&run);
}

static void offsets_show_who_uses_and_who_touched_each_part(void)
{
    struct nt_memory_run run;
    start_with_one_block(&run, 1);
    run.query.parts = 16;
    touch(&run, 0, HUGE_PAGE, (struct nt_sample){.size = HUGE_PAGE_CODE});
    const uint64_t part = BLOCK_SIZE / 16;
    NT_ADD(&run, 1, 6, .object = 1, .address = BLOCK + 3 * part - 1, .block_address = BLOCK,
           .block_size = BLOCK_SIZE);
    NT_ADD(&run, 0, 2, .object = 1, .address = BLOCK + 2 * part, .block_address = BLOCK,
           .block_size = BLOCK_SIZE);
    /* Another block of the object, elsewhere and of another size. */
    NT_ADD(&run, 1, 3, .object = 1, .address = 1159, .block_address = 1000, .block_size = 160,
           .flags = NT_ACCESS_PAGE_MOVED);
    nt_memory_run_filter(&run, NT_VIEW_OBJECT, "grid");
    const json_t *report = nt_memory_run_json(&run, "offset");
    NT_CHECK_ROWS(report, "part", "2 15 null 1 3");
    NT_CHECK_ROWS(report, "used_by", "{'0':0.25,'1':0.75} {'1':1.0} {'0':1.0} {} {}");
    NT_CHECK_ROWS(report, "first_touched_by", "{'0':1.0} {} {} {'0':1.0} {'0':1.0}");
    NT_CHECK_VALUE(report, "total.moved_samples", "3");
    nt_memory_run_deinit(&run);
}

NT_TEST_MAIN(NT_TEST(the_site_is_the_users_innermost_line),
             NT_TEST(a_librarys_thread_local_block_is_not_named_after_its_first_user),
             NT_TEST(twins_go_by_the_nearest_names_that_differ),
             NT_TEST(peaks_of_one_stack_add_up_if_they_overlap),
             NT_TEST(only_sampled_objects_have_rows_and_equal_ones_share_one),
             NT_TEST(sizes_are_those_of_the_largest_rank),
             NT_TEST(the_first_touch_is_the_line_that_placed_most_bytes),
             NT_TEST(a_header_or_a_stray_page_is_no_first_touch),
             NT_TEST(library_code_is_never_given_as_the_first_touch),
             NT_TEST(recycled_blocks_inherit_their_placement_unless_they_fault),
             NT_TEST(offsets_show_who_uses_and_who_touched_each_part))
