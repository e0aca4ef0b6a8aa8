/* From events to journal records: objects, nesting, thinning and page history. */
#include "resolve/nesting.h"
#include "resolve/objects.h"
#include "resolve/page_history.h"
#include "support/unit.h"

#include <stdio.h>
#include <string.h>

static struct nt_recorder recorder;

static nt_object allocate(struct nt_objects *objects, nt_code site, uint64_t address, uint64_t size,
                          uint64_t stands_for)
{
    const nt_object object = nt_objects_of_heap(objects, NT_ALLOCATOR_MALLOC, &site, 1);
    nt_objects_allocate(objects,
                        &(struct nt_allocation){
                            .address = address, .size = size, .object = object, .stands_for = stands_for});
    return object;
}

static struct nt_finding find(struct nt_objects *objects, uint64_t address)
{
    struct nt_mapping heap = {
        .start = 0x100000, .end = 0x900000, .kind = NT_MAPPING_ANONYMOUS, .name = "[heap]"};
    struct nt_finding finding;
    return nt_objects_find_block(objects, address, &finding)
               ? finding
               : nt_objects_find_elsewhere(objects, address, &heap);
}

static void the_newest_block_at_an_address_holds_it(void)
{
    nt_recorder_init(&recorder);
    struct nt_objects objects = {.recorder = &recorder};
    const nt_object pool = allocate(&objects, 1, 0x100000, 0x10000, 0),
                    piece = allocate(&objects, 2, 0x104000, 0x2000, 0);
    CU_ASSERT_EQUAL(find(&objects, 0x103fff).object, pool);
    CU_ASSERT_EQUAL(find(&objects, 0x104000).object, piece);
    CU_ASSERT_EQUAL(find(&objects, 0x106000).block, find(&objects, 0x100000).block);
    nt_objects_release(&objects, 1, 0x100000, 0);
    CU_ASSERT_EQUAL(find(&objects, 0x106000).object, nt_objects_of_mapping(&objects, "[heap]"));

    const nt_object nodes = allocate(&objects, 3, 0x200010, 32, 2000),
                    table = allocate(&objects, 4, 0x200100, 64, 0);
    CU_ASSERT(find(&objects, 0x200800).object == nodes && find(&objects, 0x200800).inferred);
    CU_ASSERT(find(&objects, 0x200120).object == table && !find(&objects, 0x200120).inferred);
    CU_ASSERT_NOT_EQUAL(find(&objects, 0x800000).object, nodes);
    CU_ASSERT_EQUAL(nt_objects_find_elsewhere(&objects, 0x990000, NULL).block, 0);
    nt_objects_free(&objects);
    nt_recorder_deinit(&recorder);
}

/** Of 500 sampled blocks that each stand for 64 KiB, and lie @p stride bytes apart within @p extent. */
static uint64_t estimated_peak(uint64_t stride, uint64_t extent)
{
    nt_recorder_init(&recorder);
    struct nt_objects objects = {.recorder = &recorder};
    for (uint64_t block = 0; block < 500; block++) {
        allocate(&objects, 1, 0x100000 + block * stride % extent, 32, 64 << 10);
        find(&objects, 0x100000); /* Only sampled objects are recorded. */
    }
    nt_objects_checkpoint(&objects);
    struct nt_object_use_record use;
    memcpy(&use, recorder.buffer.bytes.items + recorder.buffer.bytes.count - sizeof use, sizeof use);
    CU_ASSERT_EQUAL(use.header.tag, NT_RECORD_OBJECT_USE);
    nt_objects_free(&objects);
    nt_recorder_deinit(&recorder);
    return use.peak_bytes;
}

static void sparsely_sampled_blocks_count_the_pages_between_them(void)
{
    CU_ASSERT_DOUBLE_EQUAL((double)estimated_peak(64 << 10, 1 << 30) / (500 << 16), 0.9, 0.1);
    CU_ASSERT(estimated_peak(64 << 10, 128 << 10) <= 128 << 10);
}

/** The timed records of @p slot, as in "E10 L20 ". */
static const char *timeline_of(uint32_t slot)
{
    static char text[256];
    size_t length = 0;
    const unsigned char *bytes = recorder.buffer.bytes.items;
    struct nt_timed_record record = {0};
    for (size_t at = sizeof(struct nt_journal_header); at < recorder.buffer.bytes.count;
         at += record.header.size) {
        memcpy(&record.header, bytes + at, sizeof record.header);
        if (record.header.tag >= NT_RECORD_ENTER && record.header.subject == slot) {
            memcpy(&record, bytes + at, sizeof record);
            length += (size_t)snprintf(text + length, sizeof text - length, "%c%lu ",
                                       "ELFJBD"[record.header.tag - NT_RECORD_ENTER], record.time);
        }
    }
    return text;
}

static void a_join_closes_the_workers_and_their_late_ends_do_nothing(void)
{
    nt_recorder_init(&recorder);
    struct nt_slots slots = {.recorder = &recorder};
    struct nt_nesting nesting = {.slots = &slots};
    uint32_t primary, worker;
    NT_REQUIRE(nt_slots_take(&slots, NT_THREAD_MAIN, 100, &primary) &&
               nt_slots_take(&slots, NT_THREAD_OTHER, 101, &worker));
    nt_nesting_fork(&nesting, &(struct nt_moment){primary, 1, 10},
                    (struct nt_construct){.role = NT_ROLE_OMP_PARALLEL}, 7, 2);
    nt_nesting_begin_team(&nesting, &(struct nt_moment){primary, 2, 11}, 7, 0, 2);
    nt_nesting_begin_team(&nesting, &(struct nt_moment){worker, 1, 12}, 7, 1, 2);
    const uint32_t in_region = nt_nesting_context(&nesting, worker);
    CU_ASSERT(in_region != 0 && in_region == nt_nesting_context(&nesting, primary));
    nt_nesting_enter(&nesting, &(struct nt_moment){worker, 2, 20},
                     (struct nt_construct){.role = NT_ROLE_OMP_IMPLICIT_BARRIER});
    CU_ASSERT(nt_nesting_is_waiting(&nesting, worker));
    nt_nesting_leave(&nesting, &(struct nt_moment){primary, 1, 30});
    CU_ASSERT(nt_nesting_context(&nesting, worker) == nesting.idle_context && nesting.idle_context != 0);
    nt_nesting_leave(&nesting, &(struct nt_moment){worker, 2, 900});
    nt_nesting_leave(&nesting, &(struct nt_moment){worker, 1, 901});
    CU_ASSERT_STRING_EQUAL(timeline_of(primary), "F10 B11 E11 L30 D30 J30 ");
    CU_ASSERT_STRING_EQUAL(timeline_of(worker), "B12 E12 E20 L30 L30 D30 ");
    nt_nesting_free(&nesting);
    nt_slots_free(&slots);
    nt_recorder_deinit(&recorder);
}

static void a_run_of_a_thousand_times_the_budget_fits_and_keeps_its_weight(void)
{
    enum {
        LIMIT = 400000,
        SAMPLES = 4000000,
        TENTHS = 10
    };
    nt_recorder_init(&recorder);
    recorder.budget.limit = LIMIT;
    struct nt_slots slots = {.recorder = &recorder};
    uint32_t slot;
    NT_REQUIRE(nt_slots_take(&slots, NT_THREAD_MAIN, 100, &slot));
    uint64_t weights[TENTHS] = {0};
    for (uint64_t taken = 0; taken < SAMPLES; taken++) {
        struct nt_sample_record sample = {.weight = 1};
        if (nt_slots_keep(&slots, slot, false, &sample.weight)) {
            NT_RECORDER_WRITE(&recorder, NT_RECORD_SAMPLE, slot, &sample);
            weights[taken * TENTHS / SAMPLES] += sample.weight;
        }
    }
    CU_ASSERT(recorder.budget.spent <= LIMIT && recorder.tallies[NT_TALLY_LOST_NO_JOURNAL] == 0);
    for (size_t tenth = 0; tenth < TENTHS; tenth++)
        CU_ASSERT_DOUBLE_EQUAL((double)weights[tenth] * TENTHS / SAMPLES, 1, 0.15);
    nt_slots_free(&slots);
    nt_recorder_deinit(&recorder);
}

static struct nt_page_history history;

static struct nt_sample_record settle(uint16_t node, uint64_t born, bool first_touch)
{
    struct nt_sample_record sample = {.address = 0x7000123, .node = node};
    nt_page_history_settle(&history, &sample, born, first_touch);
    return sample;
}

static void a_page_is_remembered_only_within_one_allocation(void)
{
    CU_ASSERT_EQUAL(settle(NT_NO_NODE, 5, false).node, NT_NO_NODE);
    CU_ASSERT_EQUAL(settle(0, 5, true).flags, 0);
    CU_ASSERT(settle(NT_NO_NODE, 5, false).node == 0 &&
              settle(NT_NO_NODE, 5, false).flags == NT_ACCESS_NODE_INFERRED);
    CU_ASSERT_EQUAL(settle(1, 5, false).flags, NT_ACCESS_PAGE_MOVED);
    CU_ASSERT_EQUAL(settle(0, 5, true).flags, 0);
    CU_ASSERT_EQUAL(settle(NT_NO_NODE, 6, false).node, NT_NO_NODE);
}

static void a_move_that_a_fault_sees_first_reaches_the_next_sample(void)
{
    struct nt_sample_record fault = {.address = 0x7000123, .node = 1, .flags = NT_ACCESS_REFAULT};
    settle(0, 9, true);
    nt_page_history_settle(&history, &fault, 9, false);
    CU_ASSERT_EQUAL(settle(1, 9, false).flags, NT_ACCESS_PAGE_MOVED);
    CU_ASSERT_EQUAL(settle(1, 9, false).flags, 0);
}

NT_TEST_MAIN(NT_TEST(the_newest_block_at_an_address_holds_it),
             NT_TEST(sparsely_sampled_blocks_count_the_pages_between_them),
             NT_TEST(a_join_closes_the_workers_and_their_late_ends_do_nothing),
             NT_TEST(a_run_of_a_thousand_times_the_budget_fits_and_keeps_its_weight),
             NT_TEST(a_page_is_remembered_only_within_one_allocation),
             NT_TEST(a_move_that_a_fault_sees_first_reaches_the_next_sample))
