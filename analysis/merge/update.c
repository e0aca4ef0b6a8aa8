#include "merge/update.h"

#include "archive/rewrite.h"
#include "base/text.h"
#include "format/run_directory.h"
#include "merge/convert.h"
#include "merge/publish.h"
#include "merge/reform.h"
#include "merge/unify.h"
#include "merge/workers.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct run {
    const char *directory;
    enum nt_archive_form form;
    struct nt_file_path journals;
    nt_parts parts;
    struct nt_archive *archive; /**< Or NULL. */
    struct nt_map held;         /**< From the name of a part in the archive, as its string, to its bytes. */
};

static bool list_parts(struct run *run, struct nt_error *error)
{
    nt_parts_free(&run->parts);
    bool listed = nt_parts_list(run->journals.text, &run->parts, error);
    size_t kept = 0;
    NT_VEC_EACH (part, &run->parts) {
        /* A process that came too late to join takes its journal away again. */
        if (nt_part_measure(part, error)) {
            run->parts.items[kept++] = *part;
        } else {
            listed &= !nt_files_exist(nt_part_journal(part).text);
            nt_free(part->name);
        }
    }
    run->parts.count = kept;
    return listed;
}

static bool open_archive(struct run *run, const char *directory, struct nt_error *error)
{
    nt_archive_close(run->archive);
    nt_map_clear(&run->held);
    run->archive = nt_archive_open(directory, error);
    if (!run->archive)
        return false;
    NT_VEC_EACH (origin, &nt_archive_catalog(run->archive)->origins)
        *nt_map_insert(&run->held, origin->part) = origin->bytes;
    return true;
}

static void close_run(struct run *run)
{
    nt_archive_close(run->archive);
    nt_map_free(&run->held);
    nt_parts_free(&run->parts);
}

/** How much of the part's journal the archive was made from; NULL if it does not know the part. */
static const uint64_t *held_bytes(const struct run *run, const struct nt_part *part)
{
    if (!run->archive)
        return NULL;
    char *name = nt_text_to_utf8(part->name);
    const nt_string string = nt_interner_find(&nt_archive_catalog(run->archive)->strings, name, strlen(name));
    nt_free(name);
    return nt_map_find(&run->held, string);
}

static bool is_held(const struct run *run, const struct nt_part *part)
{
    const uint64_t *bytes = held_bytes(run, part);
    return bytes && *bytes >= part->bytes;
}

static bool all_are_held(const struct run *run)
{
    NT_VEC_EACH (part, &run->parts)
        if (!is_held(run, part))
            return false;
    return true;
}

bool nt_update_is_needed(const char *directory)
{
    struct run run = {.directory = directory, .journals = nt_path_in(directory, NT_JOURNAL_DIRECTORY)};
    if (list_parts(&run, NULL) && run.parts.count > 0)
        open_archive(&run, directory, NULL);
    const bool needed = !all_are_held(&run) || nt_publish_is_interrupted(directory);
    close_run(&run);
    return needed;
}

static enum nt_archive_form form_of(const struct nt_archive *archive)
{
    return nt_archive_has_calling_contexts(archive) ? NT_FORM_CALLING_CONTEXTS : NT_FORM_ENTER_LEAVE;
}

static enum nt_archive_form form_asked_for(const struct nt_catalog *catalog)
{
    NT_VEC_EACH (process, &catalog->processes)
        if (process->flags & NT_PROCESS_CALLING_CONTEXTS)
            return NT_FORM_CALLING_CONTEXTS;
    return NT_FORM_ENTER_LEAVE;
}

bool nt_update_would_change_form(const char *directory, enum nt_archive_form form)
{
    struct nt_archive *archive = form == NT_FORM_AS_IT_IS ? NULL : nt_archive_open(directory, NULL);
    const bool differs = archive && form_of(archive) != form;
    nt_archive_close(archive);
    return differs;
}

static bool open_old_archive(struct run *run, struct nt_error *error)
{
    struct nt_error cause;
    if (!nt_merge_has_archive(run->directory))
        return nt_publish_check_names(run->directory, error);
    return open_archive(run, run->directory, &cause) ||
           nt_fail(error, "%s. To merge the journals there, first move " NT_ARCHIVE_NAME "* away",
                   cause.message);
}

static bool check_nothing_is_lost(const struct run *run, struct nt_error *error)
{
    size_t covered = 0;
    NT_VEC_EACH (part, &run->parts) {
        const uint64_t *bytes = held_bytes(run, part);
        covered += bytes && *bytes <= part->bytes;
    }
    return covered == run->held.count ||
           nt_fail(
               error,
               "the archive in %s holds processes whose journals are gone or cut, so it is left as it is; "
               "to merge the journals there, move them to a directory of their own",
               run->directory);
}

static bool convert_parts(const struct run *run, struct nt_error *error)
{
    nt_parts waiting = {0};
    NT_VEC_EACH (part, &run->parts)
        if (!part->final)
            NT_VEC_APPEND(&waiting, *part);
    const bool converted = nt_convert_parts(&waiting, error);
    NT_VEC_FREE(&waiting);
    return converted;
}

static bool unify_item(const void *context, size_t item, struct nt_error *error)
{
    (void)item;
    const struct run *run = context;
    const struct nt_file_path staging = nt_publish_staging(run->directory);
    if (!nt_files_remove(staging.text) || mkdir(staging.text, 0777) != 0)
        return nt_fail(error, "cannot create %s: %s", staging.text, strerror(errno));
    return nt_unify(&run->parts, staging.text, error);
}

static bool stage_journals(struct run *run, const char *staging, struct nt_error *error)
{
    nt_parts_prune(run->journals.text, &run->parts);
    if (!convert_parts(run, error) || !nt_workers_run(1, unify_item, run, error) ||
        !open_archive(run, staging, error))
        return false;
    if (run->form == NT_FORM_AS_IT_IS)
        run->form = form_asked_for(nt_archive_catalog(run->archive));
    return run->form == form_of(run->archive) ||
           (nt_reform(run->directory, staging, error) && open_archive(run, staging, error));
}

/** The old archive may be all that is left of the run, so the new one is on disk before that goes. */
static bool stage_other_form(struct run *run, const char *staging, struct nt_error *error)
{
    return nt_reform(run->directory, run->directory, error) && open_archive(run, staging, error) &&
           nt_publish_sync(staging, error);
}

static bool rewrite(struct run *run, struct nt_error *error)
{
    const struct nt_file_path staging = nt_publish_staging(run->directory);
    if (all_are_held(run) ? stage_other_form(run, staging.text, error)
                          : stage_journals(run, staging.text, error))
        return nt_publish(run->directory, error);
    nt_files_remove(staging.text);
    return false;
}

static struct nt_merge_outcome describe(const struct nt_catalog *catalog)
{
    struct nt_merge_outcome outcome = {
        .merged = true, .complete = catalog->run.complete, .processes = (uint32_t)catalog->processes.count};
    for (uint32_t rank = 0; rank < catalog->run.world_size; rank++)
        outcome.missing_ranks += nt_catalog_expects_rank(catalog, rank);
    NT_VEC_EACH (process, &catalog->processes)
        outcome.missing_ranks -= nt_catalog_expects_rank(catalog, process->rank);
    NT_VEC_EACH (thread, &catalog->threads)
        outcome.samples += thread->samples;
    return outcome;
}

/** Closes the run to latecomers, unless one has just come; run_directory.h has the protocol. */
static bool close_to_latecomers(struct run *run)
{
    const struct nt_file_path job = nt_path_in(run->journals.text, NT_JOB_FILE);
    struct nt_file_path key = {{0}};
    const bool had_key = readlink(job.text, key.text, sizeof key.text - 1) > 0;
    unlink(job.text);
    const bool closed = list_parts(run, NULL) && all_are_held(run);
    if (!closed && had_key && symlink(key.text, job.text) != 0)
        return false;
    return closed;
}

/** Removes only what a run puts there: the directory may have been the user's. */
static void remove_journals(struct run *run)
{
    NT_VEC_EACH (part, &run->parts) {
        unlink(nt_part_host_file(part, NT_TOPOLOGY_SUFFIX).text);
        unlink(nt_part_host_file(part, NT_TOPOLOGY_CLAIM_SUFFIX).text);
        unlink(nt_path_in(part->journals, "%s" NT_DIGEST_SUFFIX, part->name).text);
        unlink(nt_part_journal(part).text);
    }
    unlink(nt_path_in(run->journals.text, NT_CLOSING_FILE).text);
    nt_parts_free(&run->parts);
}

static void mark_merged(const struct run *run)
{
    NT_VEC_EACH (part, &run->parts)
        if (part->final && is_held(run, part))
            nt_files_write(nt_part_merged_mark(part).text, "", 0);
}

static bool tidy_up(struct run *run, struct nt_error *error)
{
    const struct nt_merge_outcome state = describe(nt_archive_catalog(run->archive));
    const bool whole = state.complete && state.missing_ranks == 0;
    if (whole && !nt_publish_sync(run->directory, error))
        return false;
    if (whole && close_to_latecomers(run))
        remove_journals(run);
    else if (list_parts(run, NULL))
        mark_merged(run);
    nt_parts_prune(run->journals.text, &run->parts);
    return true;
}

/** A merge that was killed may have left as much as a whole archive. */
static void remove_unfinished_archives(const struct run *run)
{
    if (run->parts.count == 0 && !nt_merge_has_archive(run->directory))
        return; /* This is no run, so the files are the user's. */
    nt_reform_remove_scratch(run->directory);
    nt_files_remove(nt_publish_staging(run->directory).text);
}

static bool update(struct run *run, struct nt_merge_outcome *outcome, struct nt_error *error)
{
    if (!nt_publish_resume(run->directory, error) || !list_parts(run, error))
        return false;
    remove_unfinished_archives(run);
    if (run->parts.count == 0 && !nt_update_would_change_form(run->directory, run->form)) {
        nt_parts_prune(run->journals.text, &run->parts);
        return true;
    }
    if (!open_old_archive(run, error))
        return false;
    if (run->archive && run->form == NT_FORM_AS_IT_IS)
        run->form = form_of(run->archive);
    if (!all_are_held(run) || run->form != form_of(run->archive)) {
        if ((!all_are_held(run) && !check_nothing_is_lost(run, error)) || !rewrite(run, error))
            return false;
        *outcome = describe(nt_archive_catalog(run->archive));
    }
    return tidy_up(run, error);
}

bool nt_update(const char *directory, enum nt_archive_form form, struct nt_merge_outcome *outcome,
               struct nt_error *error)
{
    struct run run = {
        .directory = directory, .journals = nt_path_in(directory, NT_JOURNAL_DIRECTORY), .form = form};
    const bool updated = update(&run, outcome, error);
    close_run(&run);
    return updated;
}
