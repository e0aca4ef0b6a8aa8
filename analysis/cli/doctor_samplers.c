/* Tries each sampler as a user would: traces a workload, and reads the archive. */
#include "archive/reader.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/capture.h"
#include "cli/command.h"
#include "cli/doctor.h"
#include "cli/launch.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const by_preference[] = {"pebs", "ibs", "timer", "signal"};

struct trial {
    const char *sampler;
    bool with_bandwidth;
    char *directory;
    uint64_t samples;
    uint64_t addressed;
    uint64_t located; /**< Their page's node is known. */
    uint64_t touches;
    uint64_t estimated_touches;
};

/** The user's own settings must not spoil the trial. */
static void forget_settings(void)
{
    for (size_t i = 0; environ[i];) {
        if (!nt_text_starts_with(environ[i], "NUMATRACE_"))
            i++;
        else
            for (size_t j = i; environ[j]; j++)
                environ[j] = environ[j + 1];
    }
}

static void prepare_workload(const void *context)
{
    const struct trial *trial = context;
    forget_settings();
    setenv("NUMATRACE_SAMPLER", trial->sampler, 1);
    setenv("NUMATRACE_NO_BANDWIDTH", trial->with_bandwidth ? "off" : "on", 1);
    setenv("NUMATRACE_OUTPUT", trial->directory, 1);
    struct nt_error error;
    if (!nt_launch_prepare(NULL, &error))
        nt_say("%s", error.message);
}

static void count_sample(void *context, const struct nt_sample *sample)
{
    struct trial *trial = context;
    if (sample->touch) {
        trial->touches++;
        trial->estimated_touches += (sample->flags & NT_ACCESS_ESTIMATED) != 0;
        return;
    }
    trial->samples++;
    trial->addressed += (sample->flags & NT_ACCESS_ADDRESSED) != 0;
    trial->located += sample->node != NT_NO_NODE;
}

static const char *first_touches(const struct trial *trial)
{
    if (trial->touches == 0)
        return "none seen";
    return trial->estimated_touches ? "estimated" : "from page faults";
}

/** Of "NAME: CAUSE; NAME: CAUSE", which goes on with each fallback that failed too, the first cause. */
static void take_own_cause(const char *reason, struct nt_error *error)
{
    nt_error_set(error, "; %s", reason);
    const char *cause = error->message + strlen("; ");
    for (size_t i = 0; i < NT_COUNT_OF(by_preference); i++) {
        char *label = nt_text_format("; %s: ", by_preference[i]);
        char *found = strstr(error->message, label);
        if (found == error->message)
            cause = found + strlen(label);
        else if (found)
            *found = '\0';
        nt_free(label);
    }
    nt_error_set(error, "%s", cause);
}

static bool used_sampler(const struct nt_catalog *catalog, const char *sampler, struct nt_error *error)
{
    if (catalog->processes.count == 0)
        return nt_fail(error, "its trace holds no process");
    const struct nt_process *process = &catalog->processes.items[0];
    if (strcmp(nt_catalog_text(catalog, process->sampler), sampler) == 0)
        return true;
    take_own_cause(nt_catalog_text(catalog, process->sampler_reason), error);
    return false;
}

/** Counters that exist but are refused have left a note. */
static void judge_bandwidth(struct nt_checkup *checkup, const struct nt_catalog *catalog)
{
    size_t counting = 0;
    NT_VEC_EACH (controller, &catalog->controllers)
        counting += controller->name && controller->duration > 0;
    if (counting > 0)
        nt_checkup_tell(checkup, NT_VERDICT_OK, "bandwidth", "counted at %zu memory controllers", counting);
    else
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "bandwidth",
                        "unavailable: no memory controller can be counted");
}

static bool judge_samples(struct nt_checkup *checkup, struct trial *trial, struct nt_archive *archive,
                          struct nt_error *error)
{
    const struct nt_catalog *catalog = nt_archive_catalog(archive);
    for (uint32_t thread = 0; thread < catalog->threads.count; thread++)
        if (!nt_archive_read_samples(archive, thread, count_sample, trial, error))
            return false;
    if (trial->samples == 0)
        return nt_fail(error, "it starts, but this kernel delivers no samples");

    nt_checkup_tell(checkup, NT_VERDICT_OK, trial->sampler,
                    "works: %" PRIu64 " samples, %" PRIu64 " with a data address, %" PRIu64
                    " with the page's node; first touches: %s",
                    trial->samples, trial->addressed, trial->located, first_touches(trial));
    if (trial->addressed == 0)
        nt_checkup_tell(
            checkup, NT_VERDICT_NOTE, trial->sampler,
            "its interrupts did not land on the workload's memory accesses, as under an emulator; "
            "expect few samples to name their data");
    NT_VEC_EACH (note, &catalog->notes)
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, trial->sampler, "%s", nt_catalog_text(catalog, note->text));
    if (trial->with_bandwidth)
        judge_bandwidth(checkup, catalog);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind;
    return position->level ? remove(path) : 0;
}

static void empty_directory(const char *path)
{
    nftw(path, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

/** Traces `numatrace ARGUMENT`. NULL unless the trial's sampler was used. */
static struct nt_archive *trace_self(const struct trial *trial, const char *argument, struct nt_error *error)
{
    empty_directory(trial->directory);
    char *output = nt_capture((const char *[]){"/proc/self/exe", argument, NULL}, prepare_workload, trial);
    struct nt_archive *archive = nt_archive_open(trial->directory, error);
    if (!archive)
        nt_error_set(error, "the trial left no trace: %s", *output ? output : error->message);
    nt_free(output);
    if (archive && used_sampler(nt_archive_catalog(archive), trial->sampler, error))
        return archive;
    nt_archive_close(archive);
    return NULL;
}

static bool run_trial(struct nt_checkup *checkup, struct trial *trial, struct nt_error *error)
{
    /* A sampler that does not even start is not worth the workload's time. */
    struct nt_archive *archive = trace_self(trial, "--version", error);
    if (!archive)
        return false;
    nt_archive_close(archive);
    archive = trace_self(trial, nt_command_exercise.name, error);
    const bool works = archive && judge_samples(checkup, trial, archive, error);
    nt_archive_close(archive);
    return works;
}

static bool try_sampler(struct nt_checkup *checkup, const char *sampler, bool with_bandwidth)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    struct trial trial = {sampler, with_bandwidth,
                          .directory = nt_text_format("%s/numatrace-doctor-XXXXXX", parent)};
    struct nt_error error;
    bool works = false;
    if (mkdtemp(trial.directory)) {
        works = run_trial(checkup, &trial, &error);
        empty_directory(trial.directory);
        rmdir(trial.directory);
    } else {
        nt_error_set(&error, "it cannot be tried without a directory in %s (%s); set TMPDIR", parent,
                     strerror(errno));
    }
    if (!works)
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, sampler, "unavailable: %s", error.message);
    nt_free(trial.directory);
    return works;
}

void nt_check_samplers(struct nt_checkup *checkup)
{
    const char *chosen = NULL;
    for (size_t i = 0; i < NT_COUNT_OF(by_preference); i++)
        if (try_sampler(checkup, by_preference[i], !chosen) && !chosen)
            chosen = by_preference[i];
    if (chosen)
        nt_checkup_tell(checkup, NT_VERDICT_OK, "auto", "takes %s", chosen);
    else
        nt_checkup_tell(checkup, NT_VERDICT_PROBLEM, "auto", "no sampler works; any cure above will do");
}
