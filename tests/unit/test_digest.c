#include "format/journal_reader.h"
#include "resolve/digest.h"
#include "support/unit.h"

#include <string.h>

enum {
    SAMPLES = 6 * NT_MOST_REMEMBERED_DEFINITIONS,
    MAIN_OFFSET = 0x10,
    SITE_OFFSET = 0x20,
    FIRST_ADDRESS = 0x1000
};

struct run {
    struct nt_recorder recorder;
    struct nt_digest digest;
    uint32_t object;
};

static uint32_t define_frame(struct run *run, uint64_t offset)
{
    return nt_recorder_stack(&run->recorder, (const nt_code[]){offset, MAIN_OFFSET}, 2);
}

static uint32_t define_block(struct run *run, uint64_t address)
{
    const struct nt_block_record block = {.address = address, .object = run->object};
    return NT_RECORDER_DEFINE(&run->recorder, NT_RECORD_BLOCK, &block);
}

/** A sample's address is that of its block, and its time is the offset of its frame. */
static void record_samples(struct run *run)
{
    const struct nt_object_record object = {.frame = define_frame(run, SITE_OFFSET)};
    run->object = NT_RECORDER_DEFINE(&run->recorder, NT_RECORD_OBJECT, &object);
    const uint32_t lasting_block = define_block(run, FIRST_ADDRESS);
    size_t header = sizeof(struct nt_journal_header);
    for (uint64_t time = FIRST_ADDRESS; time < FIRST_ADDRESS + SAMPLES; time++) {
        const bool lasting = time % 4 == 0;
        struct nt_sample_record sample = {
            .time = time, .address = lasting ? FIRST_ADDRESS : time, .weight = 1};
        sample.frame = define_frame(run, time);
        sample.block = lasting ? lasting_block : define_block(run, time);
        NT_RECORDER_WRITE(&run->recorder, NT_RECORD_SAMPLE, 0, &sample);

        struct nt_journal_buffer *buffer = &run->recorder.buffer;
        nt_digest_take(&run->digest, buffer->bytes.items + header, buffer->bytes.count - header);
        buffer->bytes.count = header = 0;
    }
}

/** Zeros for an id that is not defined. The digest is too small for its own recorder to forget anything. */
static struct nt_record recall(const struct nt_recorder *digest, enum nt_record_tag tag, uint32_t id)
{
    const struct nt_interned body = nt_recorder_definition(digest, tag, id);
    struct nt_record record = {0};
    if (body.size > 0)
        memcpy((char *)&record + sizeof record.header, body.bytes, body.size);
    return record;
}

static bool keeps_its_meaning(const struct nt_recorder *digest, const struct nt_sample_record *sample)
{
    const struct nt_frame_record frame = recall(digest, NT_RECORD_FRAME, sample->frame).frame;
    const struct nt_block_record block = recall(digest, NT_RECORD_BLOCK, sample->block).block;
    const struct nt_object_record object = recall(digest, NT_RECORD_OBJECT, block.object).object;
    return frame.offset == sample->time && block.address == sample->address &&
           recall(digest, NT_RECORD_FRAME, frame.caller).frame.offset == MAIN_OFFSET &&
           recall(digest, NT_RECORD_FRAME, object.frame).frame.offset == SITE_OFFSET;
}

static void frames_and_blocks_outlast_the_memory_of_the_recorder(void)
{
    struct run run = {0};
    nt_recorder_init(&run.recorder);
    nt_digest_set_size(&run.digest, 1000);
    record_samples(&run);
    CU_ASSERT(run.digest.frames.entries.count < SAMPLES / 2);
    CU_ASSERT(run.digest.blocks.entries.count < SAMPLES / 2);

    struct nt_recorder out;
    nt_recorder_init(&out);
    NT_REQUIRE(nt_digest_write(&run.digest, &run.recorder, &out));
    size_t samples = 0, right = 0;
    for (size_t at = sizeof(struct nt_journal_header); at < out.buffer.bytes.count;) {
        const struct nt_record_header *record = (const void *)(out.buffer.bytes.items + at);
        if (record->tag == NT_RECORD_SAMPLE) {
            samples++;
            right += keeps_its_meaning(&out, (const void *)record);
        }
        at += record->size;
    }
    CU_ASSERT(samples >= 500);
    CU_ASSERT_EQUAL(right, samples);
    nt_recorder_deinit(&out);
    nt_digest_free(&run.digest);
    nt_recorder_deinit(&run.recorder);
}

NT_TEST_MAIN(NT_TEST(frames_and_blocks_outlast_the_memory_of_the_recorder))
