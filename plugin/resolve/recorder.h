/**
 * Writes a journal into memory: defines each thing once, on first use, and charges every record to the
 * budget. A function that gives an id gives 0 when memory runs out, and the recorder is then `broken`.
 */
#ifndef NT_RESOLVE_RECORDER_H
#define NT_RESOLVE_RECORDER_H

#include "base/interner.h"
#include "format/journal.h"
#include "resolve/budget.h"

/** A code address that survives the unloading of its module: the module's id and an offset. */
typedef uint64_t nt_code;

enum {
    NT_CODE_OFFSET_BITS = 48,
    NT_CODE_MOST_MODULES = 0xffff
};

static inline nt_code nt_code_make(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << NT_CODE_OFFSET_BITS | (offset & ((UINT64_C(1) << NT_CODE_OFFSET_BITS) - 1));
}

static inline uint32_t nt_code_module(nt_code code)
{
    return (uint32_t)(code >> NT_CODE_OFFSET_BITS);
}

enum {
    NT_DEFINITION_KINDS = NT_RECORD_GROUP - NT_RECORD_STRING,
    /** A run can make new frames and blocks for ever. After this many of a kind the recorder forgets them,
     * and defines them anew if they come again. Their old ids stay valid in the journal. */
    NT_MOST_REMEMBERED_DEFINITIONS = 3 << 13,
};

struct nt_recorder {
    struct nt_journal_buffer buffer; /**< The owner takes bytes from here, and empties it. */
    struct nt_budget budget;
    uint64_t tallies[NT_TALLY_COUNT];
    bool broken; /**< A record was lost for want of memory. Nothing is written after it. */
    struct nt_interner definitions[NT_DEFINITION_KINDS];
    uint32_t forgotten[NT_DEFINITION_KINDS]; /**< Ids that were given out before those of `definitions`. */
};

/** Starts a journal, whose budget has no limit yet. */
void nt_recorder_init(struct nt_recorder *recorder);
void nt_recorder_deinit(struct nt_recorder *recorder);

/** See nt_journal_append(). */
void nt_recorder_write(struct nt_recorder *recorder, enum nt_record_tag tag, uint32_t subject,
                       const void *record, size_t size, const void *tail, size_t tail_size);

#define NT_RECORDER_WRITE(recorder, tag, subject, record) \
    nt_recorder_write(recorder, tag, subject, record, sizeof *(record), NULL, 0)

/** The id of the definition at @p record, which is written if it is new. Not for strings and groups. */
uint32_t nt_recorder_define(struct nt_recorder *recorder, enum nt_record_tag tag, const void *record,
                            size_t size);

#define NT_RECORDER_DEFINE(recorder, tag, record) nt_recorder_define(recorder, tag, record, sizeof *(record))

/** The bytes of a definition after its header. None for 0, and for a frame or block that is forgotten. */
struct nt_interned nt_recorder_definition(const struct nt_recorder *recorder, enum nt_record_tag tag,
                                          uint32_t id);

/** NULL and "" give 0. */
uint32_t nt_recorder_string(struct nt_recorder *recorder, const char *text);

static inline uint32_t nt_recorder_string_count(const struct nt_recorder *recorder)
{
    return (uint32_t)recorder->definitions[0].keys.count; /* Strings are the first kind. */
}

/** The frame of a call stack, which is given innermost first. */
uint32_t nt_recorder_stack(struct nt_recorder *recorder, const nt_code *stack, size_t depth);

void nt_recorder_note(struct nt_recorder *recorder, const char *text);

#endif
