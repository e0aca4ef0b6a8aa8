#include "cli/report_archive.h"

#include "base/text.h"
#include "cli/command.h"
#include "format/run_directory.h"
#include "machine/progress.h"
#include "merge/merge.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CURE \
    "name the directory that `numatrace run` printed, or make one with `numatrace run -o DIR -- PROGRAM`"

/** To release with nt_free(). The anchor file need not exist yet. */
static char *directory_of(const char *path)
{
    const char *base = nt_path_base(path);
    if (strcmp(base, NT_ANCHOR_FILE) != 0)
        return nt_text_copy(path);
    return base == path ? nt_text_copy(".") : nt_text_format("%.*s", (int)NT_MAX(base - path - 1, 1), path);
}

static bool check_directory(const char *directory, struct nt_error *error)
{
    struct stat status;
    if (stat(directory, &status) != 0)
        return nt_fail(error, "cannot read %s: %s; " CURE, directory, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return nt_fail(error,
                       "%s is neither a directory nor its " NT_ANCHOR_FILE "; " CURE
                       ", or from a perf recording with `numatrace import`",
                       directory);
    if (access(directory, X_OK) != 0)
        return nt_fail(error, "cannot enter %s: %s", directory, strerror(errno));
    return true;
}

static bool provide_archive(const char *directory, struct nt_error *error)
{
    if (!nt_merge_is_needed(directory))
        return nt_merge_has_archive(directory) ||
               nt_fail(error, "%s has no archive (" NT_ANCHOR_FILE ") and no journals; " CURE, directory);
    nt_say("merging the journals in %s first", directory);
    struct nt_merge_outcome outcome;
    struct nt_error failure;
    const bool merged = nt_merge_directory(directory, NT_FORM_AS_IT_IS, &outcome, &failure);
    nt_progress_clear();
    if (merged)
        return true;
    if (!nt_merge_has_archive(directory))
        return nt_fail(error, "%s has no archive yet, and merging failed: %s", directory, failure.message);
    nt_say("the report is of an earlier archive, which lacks some journals, since merging failed: %s",
           failure.message);
    return true;
}

struct nt_archive *nt_open_results(const char *path, struct nt_error *error)
{
    nt_progress_enable();
    char *directory = directory_of(path);
    struct nt_archive *archive = check_directory(directory, error) && provide_archive(directory, error)
                                     ? nt_archive_open(directory, error)
                                     : NULL;
    nt_free(directory);
    return archive;
}

static bool open_preview(const char *directory, struct nt_opened_run *run, struct nt_error *error)
{
    char *word = nt_shell_word(directory);
    nt_say(
        "the run is not merged, so this is from its digests, with fewer samples; for all: numatrace merge %s",
        word);
    nt_free(word);
    nt_progress_enable();
    run->preview = nt_preview_open(directory, error);
    return run->preview;
}

bool nt_open_run(const char *path, struct nt_opened_run *run, struct nt_error *error)
{
    *run = (struct nt_opened_run){0};
    char *directory = directory_of(path);
    if (!nt_preview_is_advisable(directory))
        run->archive = nt_open_results(path, error);
    else if (open_preview(directory, run, error))
        nt_dataset_init_from_preview(&run->dataset, run->preview);
    if (run->archive)
        nt_dataset_init_from_archive(&run->dataset, run->archive);
    nt_free(directory);
    return run->archive || run->preview;
}

void nt_close_run(struct nt_opened_run *run)
{
    nt_dataset_deinit(&run->dataset);
    nt_preview_close(run->preview);
    nt_archive_close(run->archive);
}
