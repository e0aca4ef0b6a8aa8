/** What a converted part holds beside its event files. Its ids and times are its own. */
#ifndef NT_MERGE_SUMMARY_H
#define NT_MERGE_SUMMARY_H

#include "archive/process_tables.h"
#include "catalog/catalog.h"

#define NT_NO_CALL_GAP UINT64_MAX

struct nt_clock_pair {
    uint64_t time;
    uint64_t wall; /**< 0 if there is no pair. */
};

struct nt_part_facts {
    uint32_t format;
    int32_t rank; /**< By MPI, else by the launcher, else -1. */
    uint32_t ranks;
    bool initialised_mpi;
    bool transfers_missed;
    bool teams_incomplete;
    uint64_t call_gap; /**< The time of the first. */
    /**
     * The sum of the sent messages' channels less that of the received ones: 0 over a job in which all pair
     * up.
     */
    uint64_t message_balance;
    uint64_t clock_domain;
    struct nt_clock_pair first_clock;
    struct nt_clock_pair last_clock;
};

/** A communicator or window; see struct nt_group_record. */
struct nt_group {
    uint64_t identity;
    uint32_t kind;
    nt_string name;
    uint32_t parent;
    uint32_t size;
    uint32_t remote_size;
    uint32_t first_run;
    uint32_t runs; /**< Of its own members, and then of the remote ones. */
};

/** As struct nt_rank_run; it goes on until the group's next. */
struct nt_member_run {
    uint32_t start; /**< The position of `first` among the group's members. */
    int32_t first;
    int32_t stride;
};

/** Sorted by team, then by thread number in the team. Teams count from 0. */
struct nt_team_member {
    uint32_t team;
    uint32_t thread;
};

struct nt_summary {
    /** One origin; and one host and one process, unless the journal stops before it tells of them. */
    struct nt_catalog catalog;
    nt_blocks blocks; /**< Row 0 is blank. */
    nt_chunks chunks;
    NT_VEC(struct nt_group)
    groups; /**< Row 0 is blank. In the events, team n has the id `groups.count + n`. */
    NT_VEC(struct nt_member_run) member_runs;
    NT_VEC(struct nt_team_member) team_members;
    struct nt_part_facts facts;
};

void nt_summary_init(struct nt_summary *summary);
void nt_summary_deinit(struct nt_summary *summary);

/** Into a converted part's @p directory. */
bool nt_summary_save(const struct nt_summary *summary, const char *directory, struct nt_error *error);

/** Fills a fresh @p summary. Fails if it is damaged, or from another version. */
bool nt_summary_load(struct nt_summary *summary, const char *directory, struct nt_error *error);

#endif
