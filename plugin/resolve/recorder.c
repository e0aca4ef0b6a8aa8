#include "resolve/recorder.h"

#include "base/compiler.h"

#include <string.h>

/** The most that the merge makes of a record: its events, or its rows in a part's summary and the archive. */
static uint64_t converted_size(enum nt_record_tag tag, size_t size)
{
    switch (tag) {
    case NT_RECORD_SAMPLE:
    case NT_RECORD_TOUCH:
    case NT_RECORD_TRANSFER:
        return size;
    case NT_RECORD_TRAFFIC:
        return 2 * size;
    case NT_RECORD_CONTROLLER:
        return 400; /* With the definitions of its curves. */
    case NT_RECORD_STRING:
        return 3 * size;
    case NT_RECORD_FRAME:
    case NT_RECORD_REGION:
    case NT_RECORD_OBJECT:
        return 320; /* With their names. */
    default:
        return tag >= NT_RECORD_ENTER ? 16 : 4 * size;
    }
}

void nt_recorder_init(struct nt_recorder *recorder)
{
    *recorder = (struct nt_recorder){.budget.limit = UINT64_MAX};
    recorder->broken = !nt_journal_begin(&recorder->buffer);
}

void nt_recorder_deinit(struct nt_recorder *recorder)
{
    NT_VEC_FREE(&recorder->buffer.bytes);
    for (size_t kind = 0; kind < NT_DEFINITION_KINDS; kind++)
        nt_interner_free(&recorder->definitions[kind]);
}

void nt_recorder_write(struct nt_recorder *recorder, enum nt_record_tag tag, uint32_t subject,
                       const void *record, size_t size, const void *tail, size_t tail_size)
{
    const size_t before = recorder->buffer.bytes.count;
    if (recorder->broken ||
        !nt_journal_append(&recorder->buffer, tag, subject, record, size, tail, tail_size)) {
        recorder->broken = true;
        return;
    }
    const size_t written = recorder->buffer.bytes.count - before;
    const uint64_t cost = written + converted_size(tag, written);
    recorder->budget.spent += cost;
    if (tag == NT_RECORD_GROUP || (tag >= NT_RECORD_ENTER && tag <= NT_RECORD_TRANSFER))
        recorder->budget.spent_on_calls += cost;
}

static uint32_t intern(struct nt_recorder *recorder, enum nt_record_tag tag, const void *key, size_t size,
                       bool *added)
{
    struct nt_interner *known = &recorder->definitions[tag - NT_RECORD_STRING];
    uint32_t *forgotten = &recorder->forgotten[tag - NT_RECORD_STRING];
    if ((tag == NT_RECORD_FRAME || tag == NT_RECORD_BLOCK) &&
        known->keys.count == NT_MOST_REMEMBERED_DEFINITIONS) {
        *forgotten += NT_MOST_REMEMBERED_DEFINITIONS;
        nt_interner_free(known);
    }
    const uint32_t id = nt_interner_add(known, key, size, added);
    recorder->broken |= id == 0;
    return id ? *forgotten + id : 0;
}

uint32_t nt_recorder_define(struct nt_recorder *recorder, enum nt_record_tag tag, const void *record,
                            size_t size)
{
    const size_t skipped = sizeof(struct nt_record_header);
    bool added;
    const uint32_t id = intern(recorder, tag, (const char *)record + skipped, size - skipped, &added);
    if (added)
        nt_recorder_write(recorder, tag, id, record, size, NULL, 0);
    return id;
}

struct nt_interned nt_recorder_definition(const struct nt_recorder *recorder, enum nt_record_tag tag,
                                          uint32_t id)
{
    const struct nt_interner *known = &recorder->definitions[tag - NT_RECORD_STRING];
    const uint32_t forgotten = recorder->forgotten[tag - NT_RECORD_STRING];
    if (id <= forgotten || id - forgotten > known->keys.count)
        return (struct nt_interned){0};
    return known->keys.items[id - forgotten - 1];
}

uint32_t nt_recorder_string(struct nt_recorder *recorder, const char *text)
{
    if (!text || !*text)
        return 0;
    const size_t length = strlen(text);
    bool added;
    const uint32_t id = intern(recorder, NT_RECORD_STRING, text, length, &added);
    const struct nt_string_record record = {0};
    if (added)
        nt_recorder_write(recorder, NT_RECORD_STRING, id, &record, sizeof record, text, length + 1);
    return id;
}

uint32_t nt_recorder_stack(struct nt_recorder *recorder, const nt_code *stack, size_t depth)
{
    enum {
        MODULE_BITS = 64 - NT_CODE_OFFSET_BITS
    };
    uint32_t frame = 0;
    while (depth-- > 0) {
        /* The offset is extended by its sign, which restores a kernel address. */
        const struct nt_frame_record record = {
            .offset = (uint64_t)((int64_t)(stack[depth] << MODULE_BITS) >> MODULE_BITS),
            .module = nt_code_module(stack[depth]),
            .caller = frame,
        };
        frame = NT_RECORDER_DEFINE(recorder, NT_RECORD_FRAME, &record);
    }
    return frame;
}

void nt_recorder_note(struct nt_recorder *recorder, const char *text)
{
    const struct nt_note_record record = {0};
    NT_RECORDER_WRITE(recorder, NT_RECORD_NOTE, nt_recorder_string(recorder, text), &record);
}
