#include "runtime/digest_file.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "format/run_directory.h"

enum {
    SAMPLES_OF_JOB = 1 << 20,
    LEAST_SAMPLES = 256,
    MOST_SAMPLES = 4096,
    ROOM_PER_SAMPLE = 256, /* With touches and definitions. */
    SHARES_PER_ROOM = 8,
    REWRITES_PER_AGE = 16,
    REWRITES_OF_JOB_PER_SECOND = 256,
};

void nt_digest_file_init(struct nt_digest_file *file, const struct nt_setup *setup, uint64_t started)
{
    const struct nt_settings *settings = &setup->settings;
    const uint64_t ranks = setup->chosen.count;
    *file = (struct nt_digest_file){
        /* Journals take about half of the limit. */
        .wanted = settings->journal_directory || nt_settings_merge_later(settings, ranks) ||
                  nt_settings_size_limit(settings, ranks) / 2 > NT_MOST_BYTES_MERGED_UNASKED,
        .started = started,
        .least_interval = NT_MAX(NT_SECOND, ranks * NT_SECOND / REWRITES_OF_JOB_PER_SECOND),
    };
}

void nt_digest_file_deinit(struct nt_digest_file *file)
{
    nt_digest_free(&file->digest);
}

uint64_t nt_digest_file_reserve(struct nt_digest_file *file, uint64_t share, uint64_t traced_ranks)
{
    if (!file->wanted)
        return 0;
    file->room = NT_MIN(share / SHARES_PER_ROOM, (uint64_t)NT_LARGEST_DIGEST);
    const uint64_t samples = NT_MIN(NT_MAX(SAMPLES_OF_JOB / traced_ranks, LEAST_SAMPLES), MOST_SAMPLES);
    nt_digest_set_size(&file->digest, NT_MIN(samples, file->room / ROOM_PER_SAMPLE));
    return file->room;
}

static void rewrite(const struct nt_digest_file *file, const struct nt_recorder *recorder,
                    const struct nt_output *output)
{
    struct nt_recorder out;
    nt_recorder_init(&out);
    if (nt_digest_write(&file->digest, recorder, &out) && out.buffer.bytes.count <= file->room)
        nt_output_replace_digest(output, out.buffer.bytes.items, out.buffer.bytes.count);
    nt_recorder_deinit(&out);
}

void nt_digest_file_follow(struct nt_digest_file *file, const struct nt_recorder *recorder,
                           const struct nt_output *output, uint64_t now)
{
    const size_t size = recorder->buffer.bytes.count;
    if (!file->wanted || size == 0)
        return;
    const size_t header = file->journal_size == 0 ? sizeof(struct nt_journal_header) : 0;
    nt_digest_take(&file->digest, recorder->buffer.bytes.items + header, size - header);
    file->journal_size += size;
    const bool is_its_own_digest = file->journal_size <= NT_SMALL_JOURNAL && !*output->local;
    if (is_its_own_digest || (now < file->due_at && !nt_digest_has_ended(&file->digest)))
        return;
    rewrite(file, recorder, output);
    file->due_at = now + NT_MAX(file->least_interval, (now - file->started) / REWRITES_PER_AGE);
}
