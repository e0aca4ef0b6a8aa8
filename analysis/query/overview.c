#include "query/overview.h"

#include "format/records.h"

#include <string.h>

enum {
    /** Bounds the list of missing ranks, whatever a damaged archive gives as the size of the job. */
    LARGEST_JOB = 1 << 24
};

static bool has_sampler(const struct nt_catalog *catalog, const struct nt_process *process)
{
    return process->sampler && strcmp(nt_catalog_text(catalog, process->sampler), "none") != 0;
}

static void find_samplers(struct nt_overview *overview, const struct nt_catalog *catalog)
{
    static const struct nt_process nobody;
    const struct nt_process *first = NULL;
    NT_VEC_EACH (process, &catalog->processes) {
        if (!has_sampler(catalog, process))
            continue;
        first = first ? first : process;
        overview->mixed_samplers |= process->sampler != first->sampler;
        overview->mixed_units |= process->unit != first->unit;
    }
    if (!first)
        first = catalog->processes.count > 0 ? catalog->processes.items : &nobody;
    overview->sampled = first;
}

static void find_missing_ranks(struct nt_overview *overview, const struct nt_catalog *catalog)
{
    size_t next = 0;
    for (uint32_t rank = 0; rank < NT_MIN(catalog->run.world_size, LARGEST_JOB); rank++) {
        while (next < catalog->processes.count && catalog->processes.items[next].rank < rank)
            next++;
        if ((next == catalog->processes.count || catalog->processes.items[next].rank != rank) &&
            nt_catalog_expects_rank(catalog, rank))
            *NT_VEC_PUSH(&overview->missing_ranks) = rank;
    }
}

void nt_overview_init(struct nt_overview *overview, const struct nt_catalog *catalog)
{
    *overview = (struct nt_overview){.preloaded = true};
    NT_VEC_EACH (thread, &catalog->threads)
        overview->threads += thread->threads;
    NT_VEC_EACH (process, &catalog->processes) {
        *NT_VEC_PUSH(&overview->ranks) = process->rank;
        overview->preloaded &= (process->flags & NT_PROCESS_PRELOADED) != 0;
        overview->imported |= (process->flags & NT_PROCESS_IMPORTED) != 0;
        overview->has_stacks |= (process->flags & NT_PROCESS_STACKS) != 0;
        for (enum nt_tally tally = 0; tally < NT_TALLY_COUNT; tally++)
            overview->tallies[tally] += process->tallies[tally];
    }
    for (enum nt_tally tally = 0; tally < NT_TALLY_FIRST_OTHER; tally++)
        overview->lost += overview->tallies[tally];
    overview->paused_seconds =
        (double)overview->tallies[NT_TALLY_PAUSED_TIME] / 1e9 / (double)NT_MAX(catalog->processes.count, 1U);
    find_samplers(overview, catalog);
    find_missing_ranks(overview, catalog);
}

void nt_overview_deinit(struct nt_overview *overview)
{
    NT_VEC_FREE(&overview->ranks);
    NT_VEC_FREE(&overview->missing_ranks);
}

bool nt_overview_is_complete(const struct nt_overview *overview, const struct nt_catalog *catalog)
{
    return catalog->run.complete && overview->damaged_threads == 0;
}

bool nt_overview_is_timed(const struct nt_overview *overview)
{
    return overview->sampled->unit == NT_UNIT_NANOSECONDS && !overview->mixed_units;
}

const char *nt_overview_sampler(const struct nt_overview *overview, const struct nt_catalog *catalog)
{
    return overview->sampled->sampler ? nt_catalog_text(catalog, overview->sampled->sampler) : "none";
}

double nt_overview_real_rate(const struct nt_overview *overview, const struct nt_catalog *catalog)
{
    const double seconds =
        nt_overview_is_timed(overview)
            ? (double)overview->weight / 1e9
            : (nt_run_seconds(&catalog->run) - overview->paused_seconds) * (double)catalog->threads.count;
    const uint64_t taken = overview->samples + overview->tallies[NT_TALLY_THINNED_SAMPLES];
    return seconds > 0 ? (double)taken / seconds : 0;
}

double nt_run_seconds(const struct nt_run *run)
{
    return run->end > run->start ? (double)(run->end - run->start) / 1e9 : 0;
}

bool nt_process_is_finished(const struct nt_process *process)
{
    return process->ending <= NT_ENDING_EXEC;
}
