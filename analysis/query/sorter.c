#include "query/sorter.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEVELS = 64
};

struct nt_sorter {
    size_t size;
    size_t most_in_memory;
    int (*compare)(const void *, const void *);
    char *records; /**< With room for two more, which merges use. */
    size_t count;
    size_t taken;
    bool closed;
    FILE *runs[LEVELS]; /**< Like the digits of a binary counter: run n, if there is one, has 2^n batches. */
    FILE *sorted;       /**< All runs, once it is closed. */
    int failure;        /**< An error number. */
};

static const char *scratch_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

static FILE *open_run(struct nt_sorter *sorter)
{
    char *path = nt_text_format("%s/numatrace-XXXXXX", scratch_directory());
    const int fd = mkstemp(path);
    FILE *run = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w+") : NULL;
    if (!run)
        sorter->failure = errno;
    if (!run && fd >= 0)
        close(fd);
    nt_free(path);
    return run;
}

static void turn_to_reading(struct nt_sorter *sorter, FILE *run)
{
    if (run && (ferror(run) || fseek(run, 0, SEEK_SET) != 0))
        sorter->failure = errno;
}

static bool read_record(struct nt_sorter *sorter, FILE *run, void *record)
{
    if (sorter->failure || fread(record, sorter->size, 1, run) == 1)
        return !sorter->failure;
    if (ferror(run))
        sorter->failure = errno;
    return false;
}

/** Closes both runs. */
static FILE *merge_runs(struct nt_sorter *sorter, FILE *first, FILE *second)
{
    if (!first || !second)
        return first ? first : second;
    FILE *merged = open_run(sorter), *runs[] = {first, second};
    char *spare = sorter->records + sorter->most_in_memory * sorter->size;
    char *heads[] = {spare, spare + sorter->size};
    bool left[] = {read_record(sorter, first, heads[0]), read_record(sorter, second, heads[1])};
    while (merged && (left[0] || left[1])) {
        const size_t least = !left[0] || (left[1] && sorter->compare(heads[1], heads[0]) < 0);
        fwrite(heads[least], sorter->size, 1, merged);
        left[least] = read_record(sorter, runs[least], heads[least]);
    }
    turn_to_reading(sorter, merged);
    fclose(first);
    fclose(second);
    return merged;
}

static void spill(struct nt_sorter *sorter)
{
    qsort(sorter->records, sorter->count, sorter->size, sorter->compare);
    FILE *run = open_run(sorter);
    if (run)
        fwrite(sorter->records, sorter->size, sorter->count, run);
    turn_to_reading(sorter, run);
    sorter->count = 0;
    size_t level = 0;
    for (; sorter->runs[level]; sorter->runs[level++] = NULL)
        run = merge_runs(sorter, sorter->runs[level], run);
    sorter->runs[level] = run;
}

struct nt_sorter *nt_sorter_create(size_t size, size_t most_in_memory,
                                   int (*compare)(const void *, const void *))
{
    struct nt_sorter *sorter = nt_alloc(1, sizeof *sorter);
    *sorter = (struct nt_sorter){size, most_in_memory, compare,
                                 .records = nt_resize(NULL, most_in_memory + 2, size)};
    return sorter;
}

void nt_sorter_add(struct nt_sorter *sorter, const void *record)
{
    if (sorter->count == sorter->most_in_memory)
        spill(sorter);
    if (!sorter->failure)
        memcpy(sorter->records + sorter->count++ * sorter->size, record, sorter->size);
}

static void close_to_records(struct nt_sorter *sorter)
{
    sorter->closed = true;
    bool spilled = false;
    for (size_t level = 0; level < LEVELS; level++)
        spilled |= sorter->runs[level] != NULL;
    if (spilled)
        spill(sorter);
    else
        qsort(sorter->records, sorter->count, sorter->size, sorter->compare);
    for (size_t level = 0; level < LEVELS; sorter->runs[level++] = NULL)
        sorter->sorted = merge_runs(sorter, sorter->runs[level], sorter->sorted);
}

bool nt_sorter_take(struct nt_sorter *sorter, void *record)
{
    if (!sorter->closed)
        close_to_records(sorter);
    if (sorter->sorted)
        return read_record(sorter, sorter->sorted, record);
    if (sorter->taken == sorter->count)
        return false;
    memcpy(record, sorter->records + sorter->taken++ * sorter->size, sorter->size);
    return true;
}

bool nt_sorter_finish(struct nt_sorter *sorter, struct nt_error *error)
{
    const int failure = sorter->failure;
    for (size_t level = 0; level < LEVELS; level++)
        if (sorter->runs[level])
            fclose(sorter->runs[level]);
    if (sorter->sorted)
        fclose(sorter->sorted);
    nt_free(sorter->records);
    nt_free(sorter);
    return !failure || nt_fail(error, "cannot sort in %s: %s; set TMPDIR to a directory with room",
                               scratch_directory(), strerror(failure));
}
