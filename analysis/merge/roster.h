/** The processes of a job, and which of them are its ranks. */
#ifndef NT_MERGE_ROSTER_H
#define NT_MERGE_ROSTER_H

#include "merge/parts.h"
#include "merge/summary.h"

struct nt_roster_entry {
    const struct nt_part *part;
    char *conversion; /**< Its directory. */
    struct nt_part_facts facts;
    uint64_t start; /**< On its own clock. */
    uint64_t end;
    uint64_t samples;
    uint32_t rank; /**< As in struct nt_process. */
    bool auxiliary;
    nt_clock_offsets clock;
};

struct nt_roster {
    NT_VEC(struct nt_roster_entry) entries; /**< By rank. */
    uint32_t world_size;                    /**< As in struct nt_run. */
    size_t longest_list;                    /**< See nt_archive_writer_create(). */
    size_t threads;
    bool has_empty_parts; /**< Journals that tell of no process. */
};

/** Fills a zeroed @p roster from the measured @p parts, and gives @p catalog their origins and notes. */
bool nt_roster_call(struct nt_roster *roster, const nt_parts *parts, struct nt_catalog *catalog,
                    struct nt_error *error);

/** The steps of nt_roster_call(), for summaries that are at hand. @p conversion may be NULL. */
void nt_roster_add(struct nt_roster *roster, const struct nt_part *part, const struct nt_summary *summary,
                   const char *conversion, struct nt_catalog *catalog);
bool nt_roster_close(struct nt_roster *roster, const struct nt_catalog *catalog, struct nt_error *error);

void nt_roster_free(struct nt_roster *roster);

#endif
