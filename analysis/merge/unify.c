#include "merge/unify.h"

#include "machine/progress.h"
#include "merge/clocks.h"
#include "merge/communicators.h"
#include "merge/fold.h"
#include "symbols/symbols.h"

struct job {
    struct nt_catalog catalog;
    struct nt_roster roster;
    struct nt_fold fold;
    struct nt_communicators communicators;
};

static bool add_process(struct job *job, const struct nt_roster_entry *entry,
                        struct nt_archive_writer *writer, struct nt_error *error)
{
    struct nt_summary summary;
    nt_summary_init(&summary);
    const bool loaded = nt_summary_load(&summary, entry->conversion, error);
    if (loaded) {
        struct nt_catalog *catalog = &job->catalog;
        struct nt_archive_process process = {.rank = entry->rank,
                                             .threads = (uint32_t)summary.catalog.threads.count,
                                             .timelines = entry->conversion,
                                             .tables = {.chunks = summary.chunks, .clock = entry->clock}};
        nt_communicators_add(&job->communicators, catalog, &summary, (uint32_t)catalog->threads.count,
                             &process);
        nt_fold_process(&job->fold, entry, &summary, &process);
        catalog->processes.items[catalog->processes.count - 1].checksum =
            nt_archive_writer_add(writer, &process);
        nt_fold_release(&process);
        NT_VEC_FREE(&process.communicators);
        NT_VEC_FREE(&process.windows);
    }
    nt_summary_deinit(&summary);
    return loaded;
}

static void set_times(struct nt_catalog *catalog, const struct nt_roster *roster)
{
    struct nt_run *run = &catalog->run;
    /* Readers of OTF2 may round a correction the other way. */
    const uint64_t rounding = roster->entries.items->clock.count > 0 ? 1 : 0;
    run->start = UINT64_MAX;
    NT_VEC_EACH (process, &catalog->processes) {
        run->start = NT_MIN(run->start, process->start - rounding);
        run->end = NT_MAX(run->end, process->end + rounding);
    }
    NT_VEC_EACH (entry, &roster->entries) {
        const struct nt_clock_pair *pair = &entry->facts.first_clock;
        if (run->wall_start == 0 && pair->wall != 0)
            run->wall_start = pair->wall - nt_clock_offsets_apply(&entry->clock, pair->time) + run->start;
    }
}

static void judge_completeness(struct nt_run *run, struct job *job)
{
    bool all_calls = true, all_transfers = true, all_teams = true;
    uint64_t balance = 0;
    uint32_t mpi_ranks = 0;
    NT_VEC_EACH (entry, &job->roster.entries) {
        const struct nt_part_facts *facts = &entry->facts;
        all_calls &= facts->call_gap == NT_NO_CALL_GAP;
        all_transfers &= !facts->transfers_missed && !(entry->auxiliary && facts->initialised_mpi);
        all_teams &= !facts->teams_incomplete;
        balance += facts->message_balance;
        mpi_ranks += facts->initialised_mpi && !entry->auxiliary;
    }
    run->communication_complete = run->complete && all_calls && all_transfers && balance == 0 &&
                                  (mpi_ranks == run->world_size || run->world_size <= 1) &&
                                  !job->communicators.job.has_outsiders;
    job->communicators.job.teams_complete = run->complete && all_calls && all_teams;
}

static void note_missing_topologies(struct nt_catalog *catalog)
{
    size_t missing = 0;
    NT_VEC_EACH (host, &catalog->hosts)
        missing += !host->topology;
    if (missing > 0)
        nt_catalog_note(catalog,
                        "the topology of %zu of %zu hosts was not saved, so only their CPUs' nodes are known",
                        missing, catalog->hosts.count);
}

void nt_unify_finish_catalog(struct nt_catalog *catalog, const struct nt_roster *roster)
{
    catalog->run.world_size = roster->world_size;
    catalog->run.complete = !roster->has_empty_parts;
    NT_VEC_EACH (process, &catalog->processes)
        catalog->run.complete &= process->ending <= NT_ENDING_EXEC;
    set_times(catalog, roster);
    note_missing_topologies(catalog);
    nt_symbols_name_catalog(catalog);
}

static bool write_archive(struct job *job, const char *directory, struct nt_error *error)
{
    job->communicators.job.ranks = NT_MAX(job->roster.world_size, 1);
    struct nt_archive_writer *writer = nt_archive_writer_create(directory, job->roster.longest_list);
    NT_VEC_EACH (entry, &job->roster.entries) {
        nt_progress_show("joining ranks", job->catalog.processes.count, job->roster.entries.count);
        if (!add_process(job, entry, writer, error)) {
            nt_archive_writer_abandon(writer);
            return false;
        }
    }
    nt_unify_finish_catalog(&job->catalog, &job->roster);
    judge_completeness(&job->catalog.run, job);
    struct nt_error cause;
    return nt_archive_writer_finish(writer, &job->catalog, &job->communicators.job, &cause) ||
           nt_fail(error, "cannot write the archive in %s: %s", directory, cause.message);
}

bool nt_unify(const nt_parts *parts, const char *directory, struct nt_error *error)
{
    struct job job = {.fold.catalog = &job.catalog};
    nt_catalog_init(&job.catalog);
    bool unified = nt_roster_call(&job.roster, parts, &job.catalog, error);
    if (unified) {
        nt_clocks_align(&job.roster, &job.catalog);
        unified = write_archive(&job, directory, error);
    }
    nt_communicators_free(&job.communicators);
    nt_fold_free(&job.fold);
    nt_roster_free(&job.roster);
    nt_catalog_deinit(&job.catalog);
    return unified;
}
