#include "merge/preview.h"

#include "format/run_directory.h"
#include "format/settings.h"
#include "machine/progress.h"
#include "merge/census.h"
#include "merge/clocks.h"
#include "merge/fold.h"
#include "merge/unify.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef NT_VEC(struct nt_sample) sample_list;

struct nt_preview {
    struct nt_catalog catalog;
    NT_VEC(sample_list) samples; /**< By row of `threads`. */
};

/** Has each of the @p parts stand for its digest, if it has one. */
static bool list_digests(const char *journals, nt_parts *parts, struct nt_error *error)
{
    if (!nt_parts_list(journals, parts, error))
        return false;
    NT_VEC_EACH (part, parts) {
        part->digest = true;
        part->digest = nt_part_measure(part, NULL);
        if (!part->digest && !nt_part_measure(part, error))
            return false;
    }
    return true;
}

static bool is_hard_to_merge(const char *journals, const nt_parts *parts)
{
    if (parts->count > NT_MOST_RANKS_MERGED_AT_ONCE)
        return true;
    const bool read_only = access(journals, W_OK) != 0;
    uint64_t bytes = 0;
    NT_VEC_EACH (digest, parts) {
        struct nt_part journal = {.journals = digest->journals, .name = digest->name};
        if (nt_part_measure(&journal, NULL) && digest->digest && (read_only || nt_part_is_stub(&journal)))
            return true;
        bytes += journal.bytes;
    }
    return bytes > NT_MOST_BYTES_MERGED_UNASKED;
}

bool nt_preview_is_advisable(const char *directory)
{
    const struct nt_file_path journals = nt_path_in(directory, NT_JOURNAL_DIRECTORY);
    nt_parts parts = {0};
    bool advisable = !nt_files_exist(nt_path_in(directory, NT_ANCHOR_FILE).text) &&
                     list_digests(journals.text, &parts, NULL) && is_hard_to_merge(journals.text, &parts);
    NT_VEC_EACH (part, &parts)
        advisable &= part->bytes <= NT_LARGEST_DIGEST;
    nt_parts_free(&parts);
    return advisable;
}

/** A digest may be replaced at any moment, so all passes over one share a descriptor. */
struct reading {
    int fd;
    struct nt_census census;
};

static void end_reading(struct reading *reading)
{
    nt_census_deinit(&reading->census);
    close(reading->fd);
}

static bool begin_reading(struct reading *reading, const struct nt_part *part, struct nt_error *error)
{
    const struct nt_file_path path = nt_part_journal(part);
    reading->fd = open(path.text, O_RDONLY | O_CLOEXEC);
    if (reading->fd < 0)
        return nt_fail(error, "cannot read %s: %s", path.text, strerror(errno));
    struct stat status = {0};
    struct nt_error cause;
    fstat(reading->fd, &status);
    if (nt_census_take(&reading->census, part->name, reading->fd, (uint64_t)status.st_size, &cause))
        return true;
    end_reading(reading);
    return nt_fail(error, "cannot read %s: %s", path.text, cause.message);
}

static bool call_roster(struct nt_roster *roster, const nt_parts *parts, struct nt_catalog *catalog,
                        struct nt_error *error)
{
    NT_VEC_EACH (part, parts) {
        struct reading reading;
        nt_progress_show("listing ranks", (size_t)(part - parts->items), parts->count);
        if (!begin_reading(&reading, part, error))
            return false;
        nt_roster_add(roster, part, &reading.census.summary, NULL, catalog);
        end_reading(&reading);
    }
    return nt_roster_close(roster, catalog, error);
}

static void load_samples(struct reading *reading, const struct nt_process_tables *tables,
                         sample_list *threads)
{
    const struct nt_census *census = &reading->census;
    NT_VEC_EACH (thread, &census->summary.catalog.threads)
        NT_VEC_RESERVE(&threads[thread->index], thread->samples + thread->touches);
    struct nt_playback playback;
    struct nt_record *record = &playback.record;
    nt_playback_init(&playback, reading->fd, census->sound_size);
    while (nt_playback_next(&playback)) {
        const bool touch = record->header.tag == NT_RECORD_TOUCH;
        if (!touch && record->header.tag != NT_RECORD_SAMPLE)
            continue;
        const uint32_t thread = census->lane_threads.items[record->lane];
        record->sample.block = nt_data_find_block(census->data, &record->sample);
        struct nt_sample sample;
        if (thread != NT_NO_THREAD && nt_sample_restore(tables, &record->sample, touch, &sample))
            NT_VEC_APPEND(&threads[thread], sample);
    }
    nt_playback_deinit(&playback);
}

static bool add_process(struct nt_preview *preview, struct nt_fold *fold, const struct nt_roster_entry *entry,
                        struct nt_error *error)
{
    struct reading reading;
    if (!begin_reading(&reading, entry->part, error))
        return false;
    const struct nt_summary *summary = &reading.census.summary;
    const bool has_process = summary->catalog.processes.count > 0;
    if (has_process) {
        struct nt_archive_process process = {.tables.clock = entry->clock};
        nt_fold_process(fold, entry, summary, &process);
        load_samples(&reading, &process.tables,
                     NT_VEC_EXTEND(&preview->samples, summary->catalog.threads.count));
        nt_fold_release(&process);
    }
    end_reading(&reading);
    return has_process || nt_fail(error, "%s has changed; try again", nt_part_journal(entry->part).text);
}

static bool load(struct nt_preview *preview, const nt_parts *parts, struct nt_error *error)
{
    struct nt_roster roster = {0};
    struct nt_fold fold = {.catalog = &preview->catalog};
    bool loaded = call_roster(&roster, parts, &preview->catalog, error);
    if (loaded)
        nt_clocks_guess(&roster);
    for (size_t i = 0; loaded && i < roster.entries.count; i++) {
        nt_progress_show("reading digests", i, roster.entries.count);
        loaded = add_process(preview, &fold, &roster.entries.items[i], error);
    }
    if (loaded)
        nt_unify_finish_catalog(&preview->catalog, &roster);
    nt_progress_clear();
    nt_fold_free(&fold);
    nt_roster_free(&roster);
    return loaded;
}

struct nt_preview *nt_preview_open(const char *directory, struct nt_error *error)
{
    const struct nt_file_path journals = nt_path_in(directory, NT_JOURNAL_DIRECTORY);
    struct nt_preview *preview = nt_alloc(1, sizeof *preview);
    nt_catalog_init(&preview->catalog);
    nt_catalog_note(&preview->catalog,
                    "this is from the digests of a run that is not merged, so shares are from fewer samples");
    nt_parts parts = {0};
    const bool loaded = list_digests(journals.text, &parts, error) && load(preview, &parts, error);
    nt_parts_free(&parts);
    if (loaded)
        return preview;
    nt_preview_close(preview);
    return NULL;
}

void nt_preview_close(struct nt_preview *preview)
{
    if (!preview)
        return;
    NT_VEC_EACH (samples, &preview->samples)
        NT_VEC_FREE(samples);
    NT_VEC_FREE(&preview->samples);
    nt_catalog_deinit(&preview->catalog);
    nt_free(preview);
}

const struct nt_catalog *nt_preview_catalog(const struct nt_preview *preview)
{
    return &preview->catalog;
}

void nt_preview_read_samples(const struct nt_preview *preview, uint32_t thread, nt_sample_visitor *visit,
                             void *context)
{
    NT_VEC_EACH (sample, &preview->samples.items[thread])
        visit(context, sample);
}
