/* For libFuzzer. Any bytes, taken as the journals of two processes, give an error or an archive that reads
 * back, in both forms. */
#include "archive/rewrite.h"
#include "base/file.h"
#include "base/hash.h"
#include "merge/census.h"
#include "merge/files.h"
#include "merge/unify.h"
#include "require.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Below the working directory. */
#define JOURNALS "fuzzed/journal"
#define ARCHIVE "fuzzed/archive"
#define REWRITTEN "fuzzed/rewritten"
#define SCRATCH "fuzzed/scratch"

enum {
    INPUTS_PER_MERGE = 32 /* Writing files takes far longer than reading a journal. */
};

static void count_sample(void *count, const struct nt_sample *sample)
{
    (void)sample;
    ++*(uint64_t *)count;
}

/** Gives the open archive. */
static struct nt_archive *read_back(const char *directory)
{
    struct nt_error error;
    struct nt_archive *archive = nt_archive_open(directory, &error);
    require(archive, error.message);
    const struct nt_catalog *catalog = nt_archive_catalog(archive);
    for (uint32_t row = 0; row < catalog->threads.count; row++) {
        const struct nt_thread *thread = &catalog->threads.items[row];
        uint64_t count = 0;
        require(nt_archive_read_samples(archive, row, count_sample, &count, &error), error.message);
        require(count == thread->samples + thread->touches, "samples were lost");
    }
    return archive;
}

static void read_both_forms(void)
{
    struct nt_error error;
    struct nt_archive *archive = read_back(ARCHIVE);
    require(nt_file_make_directories(REWRITTEN) && nt_file_make_directories(SCRATCH),
            "cannot make directories");
    require(nt_archive_rewrite(archive, true, REWRITTEN, SCRATCH, &error), error.message);
    nt_archive_close(archive);
    nt_archive_close(read_back(REWRITTEN));
}

static void take_census(const uint8_t *bytes, size_t size)
{
    const int fd = memfd_create("journal", 0);
    require(nt_file_write_all(fd, bytes, size), "cannot write a journal");
    struct nt_census census;
    nt_census_take(&census, "part", fd, size, NULL);
    nt_census_deinit(&census);
    close(fd);
}

static void merge(const uint8_t *bytes, size_t size)
{
    require(nt_files_remove("fuzzed") && nt_file_make_directories(JOURNALS) &&
                nt_file_make_directories(ARCHIVE),
            "cannot make directories");
    const uint8_t *second =
        size > 0 ? memmem(bytes + 1, size - 1, NT_JOURNAL_MAGIC, strlen(NT_JOURNAL_MAGIC)) : NULL;
    const size_t first_size = second ? (size_t)(second - bytes) : size;
    require(nt_files_write(JOURNALS "/a.journal", bytes, first_size) &&
                nt_files_write(JOURNALS "/b.journal", bytes + first_size, size - first_size),
            "cannot write journals");
    nt_parts parts = {0};
    struct nt_error error;
    require(nt_parts_list(JOURNALS, &parts, &error), error.message);
    NT_VEC_EACH (part, &parts)
        require(nt_part_measure(part, &error), error.message);
    if (nt_unify(&parts, ARCHIVE, &error))
        read_both_forms();
    else
        require(strstr(error.message, "nothing to merge") || strstr(error.message, "use a newer one"),
                error.message);
    nt_parts_free(&parts);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    take_census(bytes, size);
    if (nt_hash_bytes(bytes, size) % INPUTS_PER_MERGE == 0)
        merge(bytes, size);
    return 0;
}
