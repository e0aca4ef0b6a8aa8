/**
 * The parts in a run's journal directory. Beside the files of run_directory.h, it holds:
 *
 *     PART.final/             the part's event files and summary, once its journal can grow no more
 *     PART.final/merged       the archive holds all of the part
 *     PART.SIZE.partial/      the same as PART.final, for the first SIZE bytes of a journal without an end
 *     PART.WORD.converting/   either of them, until it is whole
 */
#ifndef NT_MERGE_PARTS_H
#define NT_MERGE_PARTS_H

#include "base/error.h"
#include "format/records.h"
#include "merge/files.h"

#define NT_FINAL_SUFFIX ".final"
#define NT_PARTIAL_SUFFIX ".partial"
#define NT_CONVERTING_SUFFIX ".converting"

struct nt_part {
    const char *journals; /**< The directory. */
    char *name;
    uint64_t bytes; /**< Its journal's size, once measured. */
    bool final;     /**< It had been converted for good when it was listed. */
    bool digest;    /**< Its digest stands in for its journal. */
};

typedef NT_VEC(struct nt_part) nt_parts;

/**
 * Lists the parts by name, without touching their files. A missing directory has none. Borrows @p journals.
 */
bool nt_parts_list(const char *journals, nt_parts *parts, struct nt_error *error);
void nt_parts_free(nt_parts *parts);

/** Sets `bytes`. */
bool nt_part_measure(struct nt_part *part, struct nt_error *error);

struct nt_file_path nt_part_journal(const struct nt_part *part);
struct nt_file_path nt_part_host_file(const struct nt_part *part, const char *suffix);
struct nt_file_path nt_part_conversion(const struct nt_part *part, bool final);
struct nt_file_path nt_part_merged_mark(const struct nt_part *part);

/** Whether its process still runs, and so will convert the part itself. */
bool nt_part_is_live(const struct nt_part *part);

/** Whether the rest of the measured @p part's journal is on its host's own disk. */
bool nt_part_is_stub(const struct nt_part *part);

bool nt_parts_share_host(const struct nt_part *part, const struct nt_part *other);

/** Reads the start of its journal. The record's strings are of no use. */
bool nt_part_read_process(const struct nt_part *part, struct nt_process_record *process);

/** Removes the conversions that none of the measured @p parts can use, or is still making. */
void nt_parts_prune(const char *journals, const nt_parts *parts);

#endif
