/* Who merges, and when. */
#include "merge/merge.h"

#include "archive/reader.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/run_directory.h"
#include "machine/progress.h"
#include "merge/convert.h"
#include "merge/lock.h"
#include "merge/topology.h"
#include "merge/turn.h"
#include "merge/update.h"
#include "merge/workers.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_PAUSE NT_MILLISECOND
#define LONGEST_PAUSE_ALONE (20 * NT_MILLISECOND)
#define LONGEST_PAUSE_PER_PART (250 * NT_MICROSECOND) /* All parts poll the same directory. */
#define PATIENCE_WITH_MEMBERS (10 * NT_SECOND)

enum {
    POLLS_PER_THOROUGH_ONE = 16
};

static void back_off(uint64_t *pause, size_t parts)
{
    const struct timespec time = nt_timespec(*pause);
    nanosleep(&time, NULL);
    *pause = NT_MIN(*pause + *pause / 4, LONGEST_PAUSE_ALONE + parts * LONGEST_PAUSE_PER_PART);
}

bool nt_merge_is_needed(const char *directory)
{
    return nt_update_is_needed(directory);
}

bool nt_merge_has_archive(const char *directory)
{
    return nt_files_exist(nt_path_in(directory, NT_ANCHOR_FILE).text);
}

/** Releases @p lock. */
static bool update_and_unlock(const char *directory, enum nt_archive_form form, struct nt_lock *lock,
                              struct nt_merge_outcome *outcome, struct nt_error *error)
{
    const bool updated = nt_update(directory, form, outcome, error);
    nt_lock_release(lock);
    if (nt_merge_has_archive(directory))
        rmdir(nt_path_in(directory, NT_JOURNAL_DIRECTORY).text); /* If it is empty. */
    return updated;
}

static bool is_readable(const char *directory, struct nt_error *error)
{
    struct nt_archive *archive = nt_archive_open(directory, error);
    const bool readable = archive;
    nt_archive_close(archive);
    return readable;
}

bool nt_merge_directory(const char *directory, enum nt_archive_form form, struct nt_merge_outcome *outcome,
                        struct nt_error *error)
{
    *outcome = (struct nt_merge_outcome){0};
    if (access(directory, F_OK) != 0)
        return nt_fail(error, "cannot open %s: %s; name the directory of a run", directory, strerror(errno));
    const struct nt_file_path journals = nt_path_in(directory, NT_JOURNAL_DIRECTORY);
    struct nt_lock *lock = NULL;
    for (uint64_t pause = FIRST_PAUSE; !lock;) {
        const bool reforms = nt_update_would_change_form(directory, form);
        if (reforms && mkdir(journals.text, 0777) != 0 && errno != EEXIST) /* For the lock and the staging. */
            return nt_fail(error, "cannot rewrite the archive in %s: %s", directory, strerror(errno));
        if (!reforms && !nt_files_exist(journals.text))
            break;
        if (!nt_lock_try(journals.text, &lock, error))
            return !reforms && nt_merge_has_archive(directory) && !nt_update_is_needed(directory);
        if (!lock)
            back_off(&pause, 0);
    }
    if (lock && !update_and_unlock(directory, form, lock, outcome, error))
        return false;
    if (!nt_merge_has_archive(directory))
        return nt_fail(error, "%s holds neither journals nor an archive; name the directory of a run",
                       directory);
    /* An archive that cannot be opened has not been given the form. */
    return form == NT_FORM_AS_IT_IS || outcome->merged || is_readable(directory, error);
}

/** Gives up when no further part is converted within @p patience. */
static void await_conversions(const nt_parts *parts, uint64_t patience)
{
    uint64_t pause = FIRST_PAUSE, deadline = nt_now() + patience;
    for (size_t done = 0; done < parts->count && nt_now() < deadline;) {
        nt_progress_show("converting journals", done, parts->count);
        struct nt_part *part = &parts->items[done];
        if (part->final || !nt_part_measure(part, NULL) || nt_convert_is_done(part, NULL)) {
            done++;
            deadline = nt_now() + patience;
        } else {
            back_off(&pause, 0);
        }
    }
}

void nt_merge_convert_share(const char *directory, size_t member, size_t members)
{
    const struct nt_file_path journals = nt_path_in(directory, NT_JOURNAL_DIRECTORY);
    const uint64_t start = nt_now();
    nt_parts parts = {0}, share = {0};
    nt_parts_list(journals.text, &parts, NULL);
    for (size_t i = member; i < parts.count; i += members)
        if (!parts.items[i].final && nt_part_measure(&parts.items[i], NULL))
            NT_VEC_APPEND(&share, parts.items[i]);
    if (nt_convert_parts(&share, NULL) && member == 0)
        await_conversions(&parts, PATIENCE_WITH_MEMBERS + nt_now() - start);
    NT_VEC_FREE(&share);
    nt_parts_free(&parts);
}

static bool convert_own(const void *part, size_t item, struct nt_error *error)
{
    (void)item;
    nt_topology_save(nt_part_host_file(part, NT_TOPOLOGY_SUFFIX).text, NULL); /* An archive can do without. */
    return nt_convert_part(part, true, error);
}

static bool is_merged(const char *directory, const struct nt_part *part)
{
    return nt_files_exist(nt_part_merged_mark(part).text) ||
           (!nt_files_exist(nt_part_journal(part).text) && nt_merge_has_archive(directory));
}

/** True as well if that is left to another process. */
static bool await_archive(const char *directory, const struct nt_part *own, uint64_t wait_seconds,
                          struct nt_merge_outcome *outcome, struct nt_error *error)
{
    const uint64_t start = nt_now();
    bool updated = false;
    for (uint64_t pause = FIRST_PAUSE, polls = 0;; polls++) {
        /* A process that ended while we held the lock may have left its part to us. */
        if (updated ? !nt_update_is_needed(directory) : is_merged(directory, own))
            return true;
        size_t parts;
        const enum nt_turn turn = nt_turn_judge(own, !updated && polls % POLLS_PER_THOROUGH_ONE == 0, &parts);
        struct nt_lock *lock = NULL;
        if (turn == NT_TURN_UNIFY && !nt_lock_try(own->journals, &lock, error))
            return false;
        if (lock) {
            if (!update_and_unlock(directory, NT_FORM_AS_IT_IS, lock, outcome, error))
                return false;
            updated = true;
        } else if (updated || turn == NT_TURN_LEAVE || (nt_now() - start) / NT_SECOND >= wait_seconds) {
            return true;
        } else {
            back_off(&pause, parts);
        }
    }
}

bool nt_merge_finish_part(const char *directory, const char *part, uint64_t wait_seconds,
                          struct nt_merge_outcome *outcome, struct nt_error *error)
{
    *outcome = (struct nt_merge_outcome){0};
    const struct nt_file_path journals = nt_path_in(directory, NT_JOURNAL_DIRECTORY);
    struct nt_part own = {.journals = journals.text, .name = nt_text_copy(part)};
    const bool converted = nt_part_measure(&own, error) && nt_workers_run(1, convert_own, &own, error);
    const bool finished =
        converted ? await_archive(directory, &own, wait_seconds, outcome, error) : is_merged(directory, &own);
    nt_free(own.name);
    return finished;
}

bool nt_merge_save_topology(const char *directory, struct nt_error *error)
{
    char host[NT_HOST_NAME_SIZE] = "", name[NT_HOST_NAME_SIZE];
    gethostname(host, sizeof host - 1);
    nt_host_file_name(host, name);
    return nt_topology_save(nt_path_in(directory, NT_JOURNAL_DIRECTORY "/%s" NT_TOPOLOGY_SUFFIX, name).text,
                            error);
}
