/* The `run` of a report. */
#include "render/assumptions.h"
#include "render/bandwidth.h"
#include "render/json_values.h"

static const char *unit_name(const struct nt_overview *overview)
{
    if (overview->mixed_units)
        return "mixed";
    return overview->sampled->unit == NT_UNIT_NANOSECONDS ? "nanoseconds"
           : overview->sampled->unit == NT_UNIT_ACCESSES  ? "accesses"
                                                          : "events";
}

static void add_tallies(json_t *run, const struct nt_overview *overview)
{
    json_t *causes = json_object();
    nt_json_set(run, "lost_by_cause", causes);
    for (enum nt_tally tally = 0; tally < NT_TALLY_COUNT; tally++)
        if (nt_tally_term(tally).key)
            nt_json_set(tally < NT_TALLY_FIRST_OTHER ? causes : run, nt_tally_term(tally).key,
                        nt_json_count(overview->tallies[tally]));
}

static void add_quality(json_t *run, const struct nt_overview *overview, const struct nt_catalog *catalog)
{
    nt_json_set(run, "sampler_reason",
                nt_json_text(nt_catalog_text(catalog, overview->sampled->sampler_reason)));
    nt_json_set(run, "unit", json_string(unit_name(overview)));
    nt_json_set(run, "requested_rate", nt_json_count(overview->sampled->rate));
    nt_json_set(run, "real_rate", json_real(nt_overview_real_rate(overview, catalog)));
    nt_json_set(run, "address_inferred", nt_json_count(overview->address_inferred));
    nt_json_set(run, "node_known", nt_json_count(overview->node_known));
    nt_json_set(run, "node_inferred", nt_json_count(overview->node_inferred));
    nt_json_set(run, "object_known", nt_json_count(overview->object_known));
    nt_json_set(run, "object_inferred", nt_json_count(overview->object_inferred));
    nt_json_set(run, "touches", nt_json_count(overview->touches));
    add_tallies(run, overview);
    nt_json_set(run, "preloaded", json_boolean(overview->preloaded));
    nt_json_set(run, "imported", json_boolean(overview->imported));
    nt_json_set(run, "stacks", json_boolean(overview->has_stacks));
}

static void add_gaps(json_t *run, const struct nt_overview *overview, const struct nt_catalog *catalog)
{
    json_t *unfinished = json_array(), *missing = json_array(), *notes = json_array();
    NT_VEC_EACH (process, &catalog->processes)
        if (!nt_process_is_finished(process))
            json_array_append_new(unfinished, json_pack("{s:o, s:s}", "rank", nt_json_count(process->rank),
                                                        "ending", nt_ending_term(process->ending).key));
    NT_VEC_EACH (rank, &overview->missing_ranks)
        json_array_append_new(missing, nt_json_count(*rank));
    NT_VEC_EACH (note, &catalog->notes)
        json_array_append_new(notes, nt_json_text(nt_catalog_text(catalog, note->text)));
    nt_json_set(run, "incomplete_ranks", unfinished);
    nt_json_set(run, "missing_ranks", missing);
    nt_json_set(run, "damaged_threads", nt_json_count(overview->damaged_threads));
    nt_json_set(run, "notes", notes);
}

json_t *nt_json_run(const struct nt_result *result)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    const struct nt_overview *overview = &result->overview;
    json_t *run = json_object();
    nt_json_set(run, "ranks", nt_json_count(catalog->processes.count));
    nt_json_set(run, "threads", nt_json_count(overview->threads));
    nt_json_set(run, "sampler", nt_json_text(nt_overview_sampler(overview, catalog)));
    nt_json_set(run, "complete", json_boolean(nt_overview_is_complete(overview, catalog)));
    nt_json_set(run, "samples", nt_json_count(overview->samples));
    nt_json_set(run, "addressed", nt_json_count(overview->addressed));
    nt_json_set(run, "lost", nt_json_count(overview->lost));
    nt_json_set(run, "program", nt_json_text(nt_catalog_text(catalog, catalog->run.program)));
    nt_json_set(run, "command", nt_json_text(nt_catalog_text(catalog, catalog->run.command)));
    nt_json_set(run, "mpi_library", nt_json_text(nt_catalog_text(catalog, catalog->run.mpi_library)));
    nt_json_set(run, "hosts", nt_json_count(catalog->hosts.count));
    nt_json_set(run, "seconds", json_real(nt_run_seconds(&catalog->run)));
    nt_json_set(run, "paused_seconds", json_real(overview->paused_seconds));
    add_quality(run, overview, catalog);
    add_gaps(run, overview, catalog);
    nt_json_set(run, "predicted", json_boolean(result->dataset->assumptions));
    nt_json_set(run, "prediction", nt_json_assumptions(result->dataset->assumptions));
    nt_json_set(run, "bandwidth", nt_json_bandwidth(catalog));
    return run;
}
