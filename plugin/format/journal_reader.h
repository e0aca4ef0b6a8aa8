/**
 * Reads a journal as a stream, up to any cut. Every record that it gives has its full size, and names only
 * ids and slots that are defined. Time order and nesting are left to the caller.
 */
#ifndef NT_FORMAT_JOURNAL_READER_H
#define NT_FORMAT_JOURNAL_READER_H

#include "base/error.h"
#include "base/map.h"
#include "format/journal.h"

struct nt_record {
    union {
        struct nt_record_header header;
        struct nt_timed_record timed;
        struct nt_process_record process;
        struct nt_rank_record rank;
        struct nt_sampler_record sampler;
        struct nt_subset_record subset;
        struct nt_clock_record clock;
        struct nt_tallies_record tallies;
        struct nt_object_use_record object_use;
        struct nt_end_record end;
        struct nt_module_record module;
        struct nt_frame_record frame;
        struct nt_region_record region;
        struct nt_context_record context;
        struct nt_object_record object;
        struct nt_block_record block;
        struct nt_naming_record naming;
        struct nt_group_record group;
        struct nt_thread_record thread;
        struct nt_usage_record usage;
        struct nt_call_summary_record call_summary;
        struct nt_enter_record enter;
        struct nt_team_record team;
        struct nt_transfer_record transfer;
        struct nt_sample_record sample;
        struct nt_controller_record controller;
        struct nt_traffic_record traffic;
    };
    const void *tail; /**< Valid until the next record is read. */
    /** For a record about a thread: its slot's place, from 0, in the order of the slots' first records. */
    uint32_t lane;
};

enum nt_journal_state {
    NT_JOURNAL_READING,
    NT_JOURNAL_ENDED,   /**< Its END record has been read. */
    NT_JOURNAL_CUT,     /**< It just stops. */
    NT_JOURNAL_DAMAGED, /**< What follows is no record. */
    NT_JOURNAL_FAILED,  /**< The fault is not the journal's: a newer version, an I/O error, or no memory. */
};

struct nt_journal_reader {
    enum nt_journal_state state;
    struct nt_error problem; /**< If DAMAGED or FAILED. */
    uint64_t offset;         /**< Of the next record. */

    int fd;
    uint64_t size;
    NT_VEC(unsigned char) buffer;
    size_t consumed; /**< Bytes of the buffer before `offset`. */
    uint32_t defined[NT_RECORD_GROUP - NT_RECORD_STRING + 1];
    struct nt_map lanes;
    bool has_process;
};

/** Reads the first @p size bytes of @p fd, which it borrows and whose position it leaves alone. */
void nt_journal_reader_init(struct nt_journal_reader *reader, int fd, uint64_t size);
void nt_journal_reader_deinit(struct nt_journal_reader *reader);

/** Gives the next record with a known tag. If there is none, `state` tells why. */
bool nt_journal_reader_next(struct nt_journal_reader *reader, struct nt_record *record);

/** Replaces each id in @p record, 0 too, by what @p renumber gives for it and its definition's tag. */
void nt_record_renumber(struct nt_record *record,
                        uint32_t (*renumber)(void *context, enum nt_record_tag tag, uint32_t id),
                        void *context);

/** Ends the reading, because the record that was just given makes no sense. Returns false. */
bool nt_journal_reader_reject(struct nt_journal_reader *reader, const char *reason);

#endif
