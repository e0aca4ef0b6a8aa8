#include "format/journal_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_READ = 4096, /* Some callers want only the first records. */
    LARGEST_READ = 256 * 1024,
    MOST_REFERENCES = 3,
};

enum subject {
    SUBJECT_OTHER,
    SUBJECT_NEW_ID,
    SUBJECT_SLOT,
};

/** A uint32_t field that holds 0 or the id of a definition with this tag. */
struct reference {
    uint8_t offset;
    uint8_t tag;
};

struct layout {
    uint8_t size;    /**< Without the tail. 0 for an unknown tag. */
    uint8_t subject; /**< enum subject */
    struct reference references[MOST_REFERENCES];
};

// clang-format off
#define SIZE(member) sizeof(((struct nt_record *)0)->member)
#define ID(member, tag) {offsetof(struct nt_record, member), NT_RECORD_##tag}
// clang-format on

static const struct layout layouts[UINT8_MAX + 1] = {
    [NT_RECORD_PROCESS] = {SIZE(process),
                           SUBJECT_OTHER,
                           {ID(process.host, STRING), ID(process.program, STRING),
                            ID(process.command, STRING)}},
    [NT_RECORD_RANK] = {SIZE(rank), SUBJECT_OTHER, {ID(rank.library, STRING)}},
    [NT_RECORD_CPU_NODES] = {.size = SIZE(header)},
    [NT_RECORD_SAMPLER] = {SIZE(sampler),
                           SUBJECT_OTHER,
                           {ID(sampler.name, STRING), ID(sampler.reason, STRING)}},
    [NT_RECORD_CLOCK] = {.size = SIZE(clock)},
    [NT_RECORD_PROGRAM] = {SIZE(header), SUBJECT_OTHER, {ID(header.subject, STRING)}},
    [NT_RECORD_NOTE] = {SIZE(header), SUBJECT_OTHER, {ID(header.subject, STRING)}},
    [NT_RECORD_SUBSET] = {SIZE(subset), SUBJECT_OTHER, {ID(subset.ranks, STRING), ID(subset.hosts, STRING)}},
    [NT_RECORD_ELSEWHERE] = {SIZE(header), SUBJECT_OTHER, {ID(header.subject, STRING)}},
    [NT_RECORD_TALLIES] = {.size = SIZE(tallies)},
    [NT_RECORD_CALL_GAP] = {.size = SIZE(timed)},
    [NT_RECORD_OBJECT_USE] = {SIZE(object_use), SUBJECT_OTHER, {ID(header.subject, OBJECT)}},
    [NT_RECORD_NAMING] = {SIZE(naming), SUBJECT_OTHER, {ID(header.subject, BLOCK), ID(naming.named, BLOCK)}},
    [NT_RECORD_END] = {.size = SIZE(end)},
    [NT_RECORD_CONTROLLER] = {SIZE(controller),
                              SUBJECT_OTHER,
                              {ID(controller.name, STRING), ID(controller.memory, STRING)}},

    [NT_RECORD_STRING] = {.size = SIZE(header), SUBJECT_NEW_ID},
    [NT_RECORD_MODULE] = {SIZE(module),
                          SUBJECT_NEW_ID,
                          {ID(module.path, STRING), ID(module.build_id, STRING)}},
    [NT_RECORD_FRAME] = {SIZE(frame), SUBJECT_NEW_ID, {ID(frame.module, MODULE), ID(frame.caller, FRAME)}},
    [NT_RECORD_REGION] = {SIZE(region), SUBJECT_NEW_ID, {ID(region.name, STRING), ID(region.frame, FRAME)}},
    [NT_RECORD_CONTEXT] = {SIZE(context),
                           SUBJECT_NEW_ID,
                           {ID(context.region, REGION), ID(context.parent, CONTEXT)}},
    [NT_RECORD_OBJECT] = {SIZE(object),
                          SUBJECT_NEW_ID,
                          {ID(object.name, STRING), ID(object.frame, FRAME), ID(object.module, MODULE)}},
    [NT_RECORD_BLOCK] = {SIZE(block), SUBJECT_NEW_ID, {ID(block.object, OBJECT)}},
    [NT_RECORD_GROUP] = {SIZE(group), SUBJECT_NEW_ID, {ID(group.name, STRING), ID(group.parent, GROUP)}},

    [NT_RECORD_THREAD] = {SIZE(thread), SUBJECT_SLOT, {ID(thread.affinity, STRING)}},
    [NT_RECORD_USAGE] = {SIZE(usage), SUBJECT_SLOT, {ID(usage.context, CONTEXT)}},
    [NT_RECORD_CALL_SUMMARY] = {SIZE(call_summary), SUBJECT_SLOT, {ID(call_summary.region, REGION)}},

    [NT_RECORD_ENTER] = {SIZE(enter), SUBJECT_SLOT, {ID(enter.region, REGION)}},
    [NT_RECORD_LEAVE] = {.size = SIZE(timed), SUBJECT_SLOT},
    [NT_RECORD_FORK] = {.size = SIZE(team), SUBJECT_SLOT},
    [NT_RECORD_JOIN] = {.size = SIZE(timed), SUBJECT_SLOT},
    [NT_RECORD_TEAM_BEGIN] = {.size = SIZE(team), SUBJECT_SLOT},
    [NT_RECORD_TEAM_END] = {.size = SIZE(timed), SUBJECT_SLOT},
    [NT_RECORD_TRANSFER] = {SIZE(transfer), SUBJECT_SLOT, {ID(transfer.transfer.group, GROUP)}},
    [NT_RECORD_SAMPLE] = {SIZE(sample),
                          SUBJECT_SLOT,
                          {ID(sample.frame, FRAME), ID(sample.block, BLOCK), ID(sample.context, CONTEXT)}},
    [NT_RECORD_TOUCH] = {SIZE(sample),
                         SUBJECT_SLOT,
                         {ID(sample.frame, FRAME), ID(sample.block, BLOCK), ID(sample.context, CONTEXT)}},
    [NT_RECORD_TRAFFIC] = {.size = SIZE(traffic), SUBJECT_SLOT},
};

static bool stop(struct nt_journal_reader *reader, enum nt_journal_state state)
{
    reader->state = state;
    return false;
}

static bool fail(struct nt_journal_reader *reader, int cause)
{
    nt_error_set(&reader->problem, "%s", strerror(cause));
    return stop(reader, NT_JOURNAL_FAILED);
}

bool nt_journal_reader_reject(struct nt_journal_reader *reader, const char *reason)
{
    nt_error_set(&reader->problem, "%s near byte %" PRIu64, reason, reader->offset);
    return stop(reader, NT_JOURNAL_DAMAGED);
}

/** Makes the buffer hold @p wanted bytes from `offset` on. */
static bool fill(struct nt_journal_reader *reader, size_t wanted)
{
    const size_t kept = reader->buffer.count - reader->consumed;
    if (NT_LIKELY(kept >= wanted))
        return true;
    const uint64_t left = reader->size - reader->offset;
    if (wanted > left)
        return stop(reader, NT_JOURNAL_CUT);
    const size_t ahead = NT_MIN(reader->offset + FIRST_READ, (uint64_t)LARGEST_READ);
    const size_t goal = NT_MIN(wanted + ahead, left);
    if (!NT_VEC_RESERVE(&reader->buffer, goal))
        return fail(reader, ENOMEM);
    memmove(reader->buffer.items, reader->buffer.items + reader->consumed, kept);
    reader->consumed = 0;
    for (reader->buffer.count = kept; reader->buffer.count < wanted;) {
        const size_t have = reader->buffer.count;
        const ssize_t got =
            pread(reader->fd, reader->buffer.items + have, goal - have, (off_t)(reader->offset + have));
        if (got == 0)
            return stop(reader, NT_JOURNAL_CUT);
        if (got < 0 && errno != EINTR)
            return fail(reader, errno);
        if (got > 0)
            reader->buffer.count += (size_t)got;
    }
    return true;
}

/** The next @p size bytes, or NULL. */
static const unsigned char *take(struct nt_journal_reader *reader, size_t size)
{
    if (!fill(reader, size))
        return NULL;
    reader->consumed += size;
    reader->offset += size;
    return reader->buffer.items + reader->consumed - size;
}

void nt_journal_reader_init(struct nt_journal_reader *reader, int fd, uint64_t size)
{
    *reader = (struct nt_journal_reader){.fd = fd, .size = size};
    struct nt_journal_header header;
    const unsigned char *bytes = take(reader, sizeof header);
    if (!bytes)
        return;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, NT_JOURNAL_MAGIC, sizeof header.magic) != 0 || header.version == 0) {
        nt_journal_reader_reject(reader, "no journal header");
    } else if (header.version > NT_JOURNAL_VERSION) {
        nt_error_set(&reader->problem, "it has format %u, and this numatrace reads up to %d; use a newer one",
                     header.version, NT_JOURNAL_VERSION);
        stop(reader, NT_JOURNAL_FAILED);
    }
}

void nt_journal_reader_deinit(struct nt_journal_reader *reader)
{
    NT_VEC_FREE(&reader->buffer);
    nt_map_free(&reader->lanes);
}

static bool tail_is_whole(const struct nt_record *record, size_t fixed_size)
{
    const size_t size = record->header.size;
    switch (record->header.tag) {
    case NT_RECORD_STRING:
        return size > fixed_size && memchr(record->tail, '\0', size - fixed_size);
    case NT_RECORD_CPU_NODES:
        return size >= fixed_size + (uint64_t)record->header.subject * sizeof(uint16_t);
    case NT_RECORD_TRAFFIC:
        return size >= fixed_size + (uint64_t)record->traffic.count * sizeof(struct nt_traffic);
    case NT_RECORD_GROUP:
        return size >= fixed_size + ((uint64_t)record->group.runs + record->group.remote_runs) *
                                        sizeof(struct nt_rank_run);
    default:
        return true;
    }
}

static bool ids_are_defined(const struct nt_journal_reader *reader, const struct nt_record *record,
                            const struct layout *layout)
{
    for (size_t i = 0; i < MOST_REFERENCES && layout->references[i].tag; i++) {
        uint32_t id;
        memcpy(&id, (const char *)record + layout->references[i].offset, sizeof id);
        if (id > reader->defined[layout->references[i].tag - NT_RECORD_STRING])
            return false;
    }
    return true;
}

void nt_record_renumber(struct nt_record *record,
                        uint32_t (*renumber)(void *context, enum nt_record_tag tag, uint32_t id),
                        void *context)
{
    const struct reference *references = layouts[record->header.tag].references;
    for (size_t i = 0; i < MOST_REFERENCES && references[i].tag; i++) {
        uint32_t id;
        memcpy(&id, (char *)record + references[i].offset, sizeof id);
        id = renumber(context, references[i].tag, id);
        memcpy((char *)record + references[i].offset, &id, sizeof id);
    }
}

static bool find_lane(struct nt_journal_reader *reader, struct nt_record *record)
{
    uint64_t *lane = nt_map_find(&reader->lanes, record->header.subject);
    if (!lane) {
        if (record->header.tag != NT_RECORD_THREAD)
            return nt_journal_reader_reject(reader, "a record of an unknown thread");
        const size_t known = reader->lanes.count;
        lane = nt_map_insert(&reader->lanes, record->header.subject);
        if (!lane)
            return fail(reader, ENOMEM);
        *lane = known;
    }
    record->lane = (uint32_t)*lane;
    return true;
}

static bool admit(struct nt_journal_reader *reader, struct nt_record *record, const struct layout *layout)
{
    const unsigned tag = record->header.tag;
    if (!tail_is_whole(record, layout->size))
        return nt_journal_reader_reject(reader, "a record too short for its contents");
    if (!ids_are_defined(reader, record, layout))
        return nt_journal_reader_reject(reader, "an id without a definition");
    if (tag != NT_RECORD_STRING && reader->has_process == (tag == NT_RECORD_PROCESS))
        return nt_journal_reader_reject(reader, "a missing or repeated process record");
    if (layout->subject == SUBJECT_NEW_ID &&
        record->header.subject != ++reader->defined[tag - NT_RECORD_STRING])
        return nt_journal_reader_reject(reader, "a definition out of order");
    if (tag == NT_RECORD_PROCESS)
        reader->has_process = true;
    if (tag == NT_RECORD_END)
        reader->state = NT_JOURNAL_ENDED;
    return layout->subject != SUBJECT_SLOT || find_lane(reader, record);
}

bool nt_journal_reader_next(struct nt_journal_reader *reader, struct nt_record *record)
{
    struct nt_record_header header;
    while (reader->state == NT_JOURNAL_READING && fill(reader, sizeof header)) {
        memcpy(&header, reader->buffer.items + reader->consumed, sizeof header);
        if (header.size == 0 || header.size % NT_RECORD_ALIGNMENT != 0)
            return nt_journal_reader_reject(reader, "a record of an impossible size");
        const unsigned char *bytes = take(reader, header.size);
        const struct layout *layout = &layouts[header.tag];
        if (!bytes || layout->size == 0)
            continue;
        const size_t given = NT_MIN((size_t)header.size, (size_t)layout->size);
        if (given < layout->size)
            memset(record, 0, layout->size);
        memcpy(record, bytes, given);
        record->tail = bytes + given;
        return admit(reader, record, layout);
    }
    return false;
}
