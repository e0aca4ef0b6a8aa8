/* From a journal to the reader's samples, also when the journal or the archive is damaged. */
#include "archive/reader.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "format/journal.h"
#include "merge/files.h"
#include "merge/merge.h"
#include "support/unit.h"

#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEAP_ADDRESS UINT64_C(0x7f0000000000)
#define STACK_ADDRESS UINT64_C(0x7ffc00000000)
#define ADD(journal, tag, subject, type, ...) \
    NT_JOURNAL_APPEND(journal, NT_RECORD_##tag, subject, &((struct nt_##type##_record){__VA_ARGS__}))

enum {
    WORKER_SLOT = 5,
    HEAP_BLOCK = 1,
    STATIC_BLOCK = 2,
    STACK_BLOCK = 3,
    SEVERAL_CHUNKS = 12000, /* Samples. */
};

/* In a section of its own, where sanitizers do not pad it. */
__attribute__((section("sampled_data"))) double sampled_table[100];

static int take_load_bias(struct dl_phdr_info *program, size_t size, void *bias)
{
    (void)size;
    *(uint64_t *)bias = program->dlpi_addr;
    return 1;
}

static void define_data(struct nt_journal_buffer *journal)
{
    char program[PATH_MAX] = "";
    uint64_t bias = 0;
    NT_REQUIRE(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    struct stat file;
    NT_REQUIRE(stat(program, &file) == 0);
    dl_iterate_phdr(take_load_bias, &bias);
    nt_journal_append_string(journal, 2, program);
    ADD(journal, MODULE, 1, module, .path = 2, .file_size = (uint64_t)file.st_size,
        .modified = (uint64_t)file.st_mtim.tv_sec * NT_SECOND + (uint64_t)file.st_mtim.tv_nsec);
    ADD(journal, OBJECT, 1, object, .kind = NT_OBJECT_HEAP, .frame = 2);
    ADD(journal, OBJECT, 2, object, .kind = NT_OBJECT_STATIC, .module = 1);
    ADD(journal, OBJECT, 3, object, .kind = NT_OBJECT_STACK, .slot = WORKER_SLOT);
    ADD(journal, BLOCK, HEAP_BLOCK, block, .address = HEAP_ADDRESS, .size = 4096, .object = 1);
    ADD(journal, BLOCK, STATIC_BLOCK, block, .address = bias, .object = 2);
    ADD(journal, BLOCK, STACK_BLOCK, block, .address = STACK_ADDRESS, .size = 8192, .object = 3);
}

/** The ranks define their two frames in opposite orders. */
static struct nt_journal_buffer start_journal(int32_t rank, int32_t ranks)
{
    struct nt_journal_buffer journal = {0};
    nt_journal_begin(&journal);
    nt_journal_append_string(&journal, 1, "work");
    ADD(&journal, PROCESS, 0, process, .start = 1, .rank = rank, .ranks = ranks, .host = 1);
    ADD(&journal, FRAME, 1, frame, .offset = rank ? 0x200 : 0x100);
    ADD(&journal, FRAME, 2, frame, .offset = rank ? 0x100 : 0x200);
    ADD(&journal, REGION, 1, region, .name = 1);
    ADD(&journal, CONTEXT, 1, context, .region = 1);
    ADD(&journal, THREAD, 0, thread, .kind = NT_THREAD_MAIN);
    ADD(&journal, THREAD, WORKER_SLOT, thread, .kind = NT_THREAD_OPENMP, .team_index = 1);
    define_data(&journal);
    return journal;
}

/** Its other fields are random bits. */
static struct nt_sample_record random_sample(uint64_t time)
{
    uint64_t words[sizeof(struct nt_sample_record) / sizeof(uint64_t)], state = time;
    for (size_t i = 0; i < NT_COUNT_OF(words); i++)
        words[i] = nt_random_next(&state);
    struct nt_sample_record sample;
    memcpy(&sample, words, sizeof sample);
    sample.time = time;
    sample.frame = sample.context = 1;
    sample.block = HEAP_BLOCK;
    sample.cpu = time % 5 ? sample.cpu : NT_NO_CPU;
    sample.node = time % 7 ? sample.node : NT_NO_NODE;
    return sample;
}

static void add_random_samples(struct nt_journal_buffer *journal, uint32_t slot, uint64_t count)
{
    for (uint64_t time = 1; time <= count; time++) {
        const struct nt_sample_record sample = random_sample(time);
        NT_JOURNAL_APPEND(journal, time % 3 ? NT_RECORD_SAMPLE : NT_RECORD_TOUCH, slot, &sample);
    }
}

static void write_journal(const char *directory, int rank, const struct nt_journal_buffer *journal,
                          size_t size)
{
    NT_REQUIRE(nt_file_make_directories(nt_path_in(directory, "journal").text));
    NT_REQUIRE(nt_files_write(nt_path_in(directory, "journal/work.0.%d.1.journal", rank).text,
                              journal->bytes.items, size));
}

static void finish_journal(const char *directory, int rank, struct nt_journal_buffer *journal)
{
    ADD(journal, END, NT_ENDING_EXIT, end, .time = 1000000);
    write_journal(directory, rank, journal, journal->bytes.count);
    NT_VEC_FREE(&journal->bytes);
}

static struct nt_archive *merge_and_open(const char *directory)
{
    struct nt_merge_outcome outcome;
    NT_REQUIRE(nt_merge_is_needed(directory) &&
               nt_merge_directory(directory, NT_FORM_AS_IT_IS, &outcome, NULL) && outcome.merged);
    CU_ASSERT_FALSE(nt_merge_is_needed(directory));
    struct nt_archive *archive = nt_archive_open(directory, NULL);
    NT_REQUIRE(archive);
    return archive;
}

struct comparison {
    const struct nt_catalog *catalog;
    uint64_t frame_offset;
    uint64_t count;
    bool differs;
};

static void compare_sample(void *context, const struct nt_sample *got)
{
    struct comparison *comparison = context;
    const struct nt_catalog *catalog = comparison->catalog;
    const struct nt_sample_record put = random_sample(++comparison->count);
    comparison->differs |= got->time != put.time || got->address != put.address ||
                           got->weight != put.weight || got->cpu != put.cpu || got->node != put.node ||
                           got->flags != put.flags || got->level != put.level || got->size != put.size ||
                           got->latency != put.latency || got->touch != (put.time % 3 == 0) ||
                           got->block_address != HEAP_ADDRESS || got->block_size != 4096 ||
                           catalog->objects.items[got->object].kind != NT_OBJECT_HEAP ||
                           catalog->frames.items[got->frame].offset != comparison->frame_offset ||
                           catalog->contexts.items[got->context].region != 1;
}

/** Checks that a thread has random samples, from the first on, and gives their number. */
static uint64_t read_random_samples(struct nt_archive *archive, uint32_t thread, bool *whole)
{
    const struct nt_catalog *catalog = nt_archive_catalog(archive);
    struct comparison comparison = {.catalog = catalog,
                                    .frame_offset = catalog->threads.items[thread].process ? 0x200 : 0x100};
    *whole = nt_archive_read_samples(archive, thread, compare_sample, &comparison, NULL);
    CU_ASSERT_FALSE(comparison.differs);
    return comparison.count;
}

static struct nt_archive *make_random_archive(const char *directory, uint64_t samples)
{
    for (int rank = 0; rank < 2; rank++) {
        struct nt_journal_buffer journal = start_journal(rank, 2);
        add_random_samples(&journal, 0, samples);
        add_random_samples(&journal, WORKER_SLOT, 10);
        finish_journal(directory, rank, &journal);
    }
    return merge_and_open(directory);
}

static void every_bit_of_a_sample_comes_back(void)
{
    struct nt_archive *archive = make_random_archive(nt_test_directory(), SEVERAL_CHUNKS);
    const struct nt_catalog *catalog = nt_archive_catalog(archive);
    NT_REQUIRE(catalog->threads.count == 4);
    CU_ASSERT(catalog->frames.count == 3 && catalog->regions.count == 2 && catalog->modules.count == 2);
    static const uint32_t order[] = {3, 0, 2, 1, 0};
    for (size_t i = 0; i < NT_COUNT_OF(order); i++) {
        bool whole;
        CU_ASSERT(read_random_samples(archive, order[i], &whole) == (order[i] % 2 ? 10 : SEVERAL_CHUNKS) &&
                  whole);
    }
    nt_archive_close(archive);
}

static uint64_t peak_of(const struct nt_catalog *catalog, const char *name)
{
    NT_VEC_EACH (use, &catalog->object_uses)
        if (strcmp(nt_catalog_text(catalog, catalog->objects.items[use->object].name), name) == 0)
            return use->peak_bytes;
    return 0;
}

static void keep_sample(void *kept, const struct nt_sample *sample)
{
    *(struct nt_sample *)kept = *sample;
}

static void objects_get_names_and_sizes_and_totals_add_up(void)
{
    const char *directory = nt_test_directory();
    struct nt_journal_buffer journal = start_journal(0, 1);
    ADD(&journal, THREAD, 1, thread, .kind = NT_THREAD_OTHER);
    ADD(&journal, TOUCH, 1, sample, .time = 1, .block = STACK_BLOCK);
    ADD(&journal, USAGE, 1, usage, .faults = 100);
    ADD(&journal, SAMPLE, 0, sample, .time = 1, .address = (uintptr_t)&sampled_table[7],
        .block = STATIC_BLOCK);
    for (uint64_t round = 1; round <= 2; round++) {
        ADD(&journal, ENTER, WORKER_SLOT, enter, .time = round * 100, .region = 1);
        ADD(&journal, LEAVE, WORKER_SLOT, timed, .time = round * 100 + 10);
        ADD(&journal, CALL_SUMMARY, WORKER_SLOT, call_summary, .region = 1, .calls = 3, .duration = 5);
        ADD(&journal, USAGE, WORKER_SLOT, usage, .context = 1, .faults = 4);
        ADD(&journal, OBJECT_USE, 1, object_use, .peak_bytes = round * 5000);
    }
    finish_journal(directory, 0, &journal);

    struct nt_archive *archive = merge_and_open(directory);
    const struct nt_catalog *catalog = nt_archive_catalog(archive);
    NT_REQUIRE(catalog->threads.count == 2 && catalog->visits.count == 1 && catalog->usages.count == 1);
    const struct nt_visits *visits = catalog->visits.items;
    CU_ASSERT(visits->thread == 1 && visits->calls == 8 && visits->summarised == 6 && visits->duration == 30);
    CU_ASSERT(catalog->usages.items->thread == 1 && catalog->usages.items->faults == 8);
    CU_ASSERT_EQUAL(peak_of(catalog, ""), 10000);
    CU_ASSERT_EQUAL(peak_of(catalog, "stack of thread 1"), 8192);
    CU_ASSERT_EQUAL(peak_of(catalog, "sampled_table"), sizeof sampled_table);
    struct nt_sample sample = {0};
    CU_ASSERT(nt_archive_read_samples(archive, 0, keep_sample, &sample, NULL));
    CU_ASSERT(sample.block_address == (uintptr_t)sampled_table && sample.block_size == sizeof sampled_table);
    nt_archive_close(archive);
}

static void a_journal_cut_anywhere_keeps_its_whole_samples(void)
{
    struct nt_journal_buffer journal = start_journal(0, 1);
    ADD(&journal, ENTER, 0, enter, .time = 1, .region = 1);
    const size_t first_sample = journal.bytes.count;
    add_random_samples(&journal, 0, 4);
    const char *directory = nt_test_directory();
    for (size_t size = 88; size <= journal.bytes.count; size += 23) {
        write_journal(directory, 0, &journal, size);
        struct nt_archive *archive = merge_and_open(directory);
        bool whole;
        const size_t samples =
            size > first_sample ? (size - first_sample) / sizeof(struct nt_sample_record) : 0;
        CU_ASSERT(read_random_samples(archive, 0, &whole) == samples && whole);
        CU_ASSERT_FALSE(nt_archive_catalog(archive)->run.complete);
        nt_archive_close(archive);
    }
    NT_VEC_FREE(&journal.bytes);
}

/** The samples that can still be read, all of them right; and in @p whole, whether nothing failed. */
static uint64_t read_everything(const char *directory, bool *whole)
{
    struct nt_archive *archive = nt_archive_open(directory, NULL);
    uint64_t samples = 0;
    *whole = archive != NULL;
    for (uint32_t thread = 0; archive && thread < nt_archive_catalog(archive)->threads.count; thread++) {
        bool thread_is_whole;
        samples += read_random_samples(archive, thread, &thread_is_whole);
        *whole &= thread_is_whole;
    }
    nt_archive_close(archive);
    return samples;
}

/** Cuts or changes a file at bytes @p step apart. Gives the most samples that a failed read had. */
static uint64_t damage(const char *directory, const char *name, size_t step, uint64_t all_samples)
{
    const struct nt_file_path path = nt_path_in(directory, "%s", name);
    size_t size;
    char *bytes = nt_file_read(path.text, SIZE_MAX, &size);
    NT_REQUIRE(bytes);
    uint64_t most = 0;
    for (size_t attempt = 0; attempt / 2 * step < size; attempt++) {
        const size_t place = attempt / 2 * step;
        bytes[place] = (char)~bytes[place];
        NT_REQUIRE(unlink(path.text) == 0 && nt_files_write(path.text, bytes, attempt % 2 ? size : place));
        bytes[place] = (char)~bytes[place];
        bool whole;
        const uint64_t samples = read_everything(directory, &whole);
        CU_ASSERT_EQUAL(whole, samples == all_samples);
        most = whole ? most : NT_MAX(most, samples);
    }
    NT_REQUIRE(nt_files_write(path.text, bytes, size));
    nt_free(bytes);
    return most;
}

static void damaged_events_cost_only_what_follows_in_that_thread(void)
{
    const char *directory = nt_test_directory();
    nt_archive_close(make_random_archive(directory, SEVERAL_CHUNKS));
    const uint64_t of_others = SEVERAL_CHUNKS + 20;
    CU_ASSERT(damage(directory, "traces/0.evt", 1 << 17, of_others + SEVERAL_CHUNKS) >
              of_others + SEVERAL_CHUNKS / 2);
}

static void damaged_definitions_are_refused(void)
{
    const char *directory = nt_test_directory();
    nt_archive_close(make_random_archive(directory, 10));
    CU_ASSERT_EQUAL(damage(directory, "traces/1.def", 17, 40), 20);
    CU_ASSERT_EQUAL(damage(directory, "traces.def", 127, 40), 0);
    CU_ASSERT_EQUAL(damage(directory, "traces.otf2", 3, 40), 0);
}

static void a_newer_format_is_refused(void)
{
    static const char property[] = "NUMATRACE::FORMAT";
    const char *directory = nt_test_directory();
    nt_archive_close(make_random_archive(directory, 1));
    const struct nt_file_path anchor = nt_path_in(directory, "traces.otf2");
    size_t size;
    char *bytes = nt_file_read(anchor.text, SIZE_MAX, &size);
    char *name = bytes ? memmem(bytes, size, property, sizeof property) : NULL;
    NT_REQUIRE(name);
    name[sizeof property] = '9';
    struct nt_error error;
    NT_REQUIRE(nt_files_write(anchor.text, bytes, size) && !nt_archive_open(directory, &error));
    CU_ASSERT_PTR_NOT_NULL(strstr(error.message, "use a newer one"));
    nt_free(bytes);
}

NT_TEST_MAIN(NT_TEST(every_bit_of_a_sample_comes_back),
             NT_TEST(objects_get_names_and_sizes_and_totals_add_up),
             NT_TEST(a_journal_cut_anywhere_keeps_its_whole_samples),
             NT_TEST(damaged_events_cost_only_what_follows_in_that_thread),
             NT_TEST(damaged_definitions_are_refused), NT_TEST(a_newer_format_is_refused))
