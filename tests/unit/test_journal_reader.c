#include "base/file.h"
#include "format/journal_reader.h"
#include "support/unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct reading {
    size_t records;
    enum nt_journal_state state;
    struct nt_record last;
};

/** Three records: a string, the process, and slot 7. */
static struct nt_journal_buffer start_journal(void)
{
    struct nt_journal_buffer journal = {0};
    nt_journal_begin(&journal);
    nt_journal_append_string(&journal, 1, "host");
    NT_JOURNAL_APPEND(&journal, NT_RECORD_PROCESS, 0, &(struct nt_process_record){.host = 1});
    NT_JOURNAL_APPEND(&journal, NT_RECORD_THREAD, 7, &(struct nt_thread_record){0});
    return journal;
}

static struct reading read_start_of(const struct nt_journal_buffer *journal, size_t size)
{
    const int fd = memfd_create("journal", 0);
    NT_REQUIRE(nt_file_write_all(fd, journal->bytes.items, size));
    struct nt_journal_reader reader;
    struct reading reading = {0};
    nt_journal_reader_init(&reader, fd, journal->bytes.count);
    for (struct nt_record record; nt_journal_reader_next(&reader, &record); reading.records++)
        reading.last = record;
    reading.state = reader.state;
    nt_journal_reader_deinit(&reader);
    close(fd);
    return reading;
}

static struct reading read_and_free(struct nt_journal_buffer *journal)
{
    const struct reading reading = read_start_of(journal, journal->bytes.count);
    NT_VEC_FREE(&journal->bytes);
    return reading;
}

static void a_cut_loses_only_the_record_that_it_splits(void)
{
    struct nt_journal_buffer journal = start_journal();
    NT_JOURNAL_APPEND(&journal, NT_RECORD_END, 0, &(struct nt_end_record){0});
    const size_t ends[] = {32, 88, 120, 136};
    NT_REQUIRE(journal.bytes.count == ends[3]);
    for (size_t size = 0, whole = 0; size <= journal.bytes.count; size++) {
        whole += size == ends[whole];
        const struct reading reading = read_start_of(&journal, size);
        CU_ASSERT_EQUAL(reading.records, whole);
        CU_ASSERT_EQUAL(reading.state, whole == 4 ? NT_JOURNAL_ENDED : NT_JOURNAL_CUT);
    }
    NT_VEC_FREE(&journal.bytes);
}

static void records_of_other_versions_are_skipped_extended_or_trimmed(void)
{
    static const char large[1 << 20];
    const struct nt_usage_record usage = {.faults = 5, .system_time = 6};
    struct nt_journal_buffer journal = start_journal();
    nt_journal_append(&journal, 200, 0, &usage, sizeof usage, large, sizeof large);
    nt_journal_append(&journal, NT_RECORD_USAGE, 7, &usage, sizeof usage, "more", 4);
    nt_journal_append(&journal, NT_RECORD_USAGE, 7, &usage, offsetof(struct nt_usage_record, system_time),
                      NULL, 0);
    const struct reading reading = read_and_free(&journal);
    CU_ASSERT_EQUAL(reading.records, 5);
    CU_ASSERT(reading.last.usage.faults == 5 && reading.last.usage.system_time == 0 &&
              reading.last.lane == 0);
}

static void nonsense_is_never_given_out(void)
{
    const struct {
        enum nt_record_tag tag;
        uint32_t subject;
        struct nt_record record;
        size_t size;
    } cases[] = {
        {NT_RECORD_FRAME, 2, {.frame = {.offset = 1}}, sizeof(struct nt_frame_record)},
        {NT_RECORD_FRAME, 1, {.frame = {.caller = 1}}, sizeof(struct nt_frame_record)},
        {NT_RECORD_SAMPLE, 7, {.sample = {.block = 1}}, sizeof(struct nt_sample_record)},
        {NT_RECORD_SAMPLE, 0, {.sample = {.time = 1}}, sizeof(struct nt_sample_record)},
        {NT_RECORD_NOTE, 2, {.header = {0}}, sizeof(struct nt_note_record)},
        {NT_RECORD_STRING, 2, {.timed = {.time = UINT64_MAX}}, sizeof(struct nt_timed_record)},
        {NT_RECORD_CPU_NODES, 5, {.timed = {.time = 0}}, sizeof(struct nt_timed_record)},
        {NT_RECORD_GROUP,
         1,
         {.group = {.runs = UINT32_MAX, .remote_runs = 1}},
         sizeof(struct nt_group_record)},
        {NT_RECORD_PROCESS, 0, {.process = {.pid = 1}}, sizeof(struct nt_process_record)},
    };
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++) {
        struct nt_journal_buffer journal = start_journal();
        nt_journal_append(&journal, cases[i].tag, cases[i].subject, &cases[i].record, cases[i].size, NULL, 0);
        const struct reading reading = read_and_free(&journal);
        CU_ASSERT(reading.records == 3 && reading.state == NT_JOURNAL_DAMAGED);
    }
}

static void the_zeros_that_a_crash_leaves_are_damage(void)
{
    struct nt_journal_buffer journal = start_journal();
    NT_VEC_EXTEND(&journal.bytes, 4096);
    const struct reading reading = read_and_free(&journal);
    CU_ASSERT(reading.records == 3 && reading.state == NT_JOURNAL_DAMAGED);
}

NT_TEST_MAIN(NT_TEST(a_cut_loses_only_the_record_that_it_splits),
             NT_TEST(records_of_other_versions_are_skipped_extended_or_trimmed),
             NT_TEST(nonsense_is_never_given_out), NT_TEST(the_zeros_that_a_crash_leaves_are_damage))
