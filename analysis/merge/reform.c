#include "merge/reform.h"

#include "archive/rewrite.h"
#include "format/run_directory.h"
#include "merge/publish.h"
#include "merge/workers.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct places {
    const char *source;
    struct nt_file_path scratch;
    struct nt_file_path target; /**< Within the scratch directory. */
};

static bool rewrite_item(const void *context, size_t item, struct nt_error *error)
{
    (void)item;
    const struct places *places = context;
    if (mkdir(places->scratch.text, 0777) != 0 || mkdir(places->target.text, 0777) != 0)
        return nt_fail(error, "%s", strerror(errno));
    struct nt_archive *archive = nt_archive_open(places->source, error);
    return archive && nt_archive_rewrite(archive, !nt_archive_has_calling_contexts(archive),
                                         places->target.text, places->scratch.text, error);
}

static struct nt_file_path scratch_of(const char *directory)
{
    return nt_path_in(directory, NT_JOURNAL_DIRECTORY "/rewriting");
}

void nt_reform_remove_scratch(const char *directory)
{
    nt_files_remove(scratch_of(directory).text);
}

bool nt_reform(const char *directory, const char *source, struct nt_error *error)
{
    struct places places = {source, .scratch = scratch_of(directory)};
    places.target = nt_path_in(places.scratch.text, "archive");
    const struct nt_file_path staging = nt_publish_staging(directory);
    struct nt_error cause;
    const bool staged = nt_workers_run(1, rewrite_item, &places, &cause) &&
                        ((nt_files_remove(staging.text) && rename(places.target.text, staging.text) == 0) ||
                         nt_fail(&cause, "%s", strerror(errno)));
    nt_reform_remove_scratch(directory);
    return staged ||
           nt_fail(error, "cannot change the form of the archive in %s: %s", directory, cause.message);
}
