/** Makes one archive of the event files that timeline.h wrote. As there, a failure is told at the end. */
#ifndef NT_ARCHIVE_WRITER_H
#define NT_ARCHIVE_WRITER_H

#include "archive/process_tables.h"
#include "catalog/catalog.h"

enum {
    /** Of ranks, threads, or one process's regions or groups: an OTF2 definition has at most 16 MiB. */
    NT_ARCHIVE_LONGEST_LIST = 1 << 21
};

enum nt_communicator_kind {
    NT_COMMUNICATOR_RANKS, /**< Its members are ranks; `ranks` stands for any process outside the job. */
    NT_COMMUNICATOR_SELF,
    NT_COMMUNICATOR_TEAM, /**< Its members are rows of the catalog's threads. */
};

struct nt_communicator {
    enum nt_communicator_kind kind;
    nt_string name;
    uint32_t parent;  /**< An earlier communicator + 1, or 0. */
    uint32_t members; /**< An id in `member_lists`. */
};

struct nt_window {
    nt_string name;
    uint32_t communicator;
};

/** Who communicates: what viewers need beyond the catalog. */
struct nt_communication {
    uint32_t ranks; /**< Traced or not. At least 1. */
    bool has_outsiders;
    bool teams_complete;             /**< Every member of every team has its events. */
    struct nt_interner member_lists; /**< Arrays of uint32_t. */
    NT_VEC(struct nt_communicator) communicators;
    NT_VEC(struct nt_window) windows;
};

/** The members of a communicator, by its `members`. MPI_COMM_SELF lists none. */
const uint32_t *nt_communication_members(const struct nt_communication *communication, uint32_t list,
                                         size_t *count);
void nt_communication_free(struct nt_communication *communication);

struct nt_archive_process {
    uint32_t rank;
    uint32_t threads;
    const char *timelines; /**< The directory of its timeline writer. */
    struct nt_process_tables tables;
    nt_id_map regions; /**< To rows of the catalog. */
    nt_id_map communicators;
    nt_id_map windows;
    nt_id_map curves; /**< From its memory controllers to their `curve`. */
};

struct nt_archive_writer;

/** Writes in @p directory, which exists and is empty. No list will be longer than @p longest_list. */
struct nt_archive_writer *nt_archive_writer_create(const char *directory, size_t longest_list);

struct nt_call_tree;

/** Its events name the nodes of @p tree, unless that is NULL. Borrows it, and reads it only at the end. */
void nt_archive_writer_use_calling_contexts(struct nt_archive_writer *writer,
                                            const struct nt_call_tree *tree);

/** Links the event files, and writes the local definitions. Gives the value for nt_process.checksum. */
uint64_t nt_archive_writer_add(struct nt_archive_writer *writer, const struct nt_archive_process *process);

/** Writes the global definitions and then the anchor file, and releases @p writer. */
bool nt_archive_writer_finish(struct nt_archive_writer *writer, const struct nt_catalog *catalog,
                              const struct nt_communication *communication, struct nt_error *error);

/** Releases @p writer, and leaves no anchor file. */
void nt_archive_writer_abandon(struct nt_archive_writer *writer);

#endif
