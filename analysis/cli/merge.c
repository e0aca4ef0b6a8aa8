/* numatrace merge, and the two commands that a traced process spawns: finish and save-topology. */
#include "merge/merge.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/merge.h"
#include "cli/options.h"
#include "format/job.h"
#include "format/run_directory.h"
#include "format/settings.h"
#include "machine/progress.h"
#include "merge/files.h"
#include "query/figures.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT "the journals are kept"

struct request {
    const char *directory;
    const char *part; /**< NULL for all. */
    uint64_t wait_seconds;
    enum nt_archive_form form;
};

bool nt_parse_form(const char *text, void *field, struct nt_error *error)
{
    bool on;
    if (!nt_parse_switch(text, &on, error))
        return false;
    *(enum nt_archive_form *)field = on ? NT_FORM_CALLING_CONTEXTS : NT_FORM_ENTER_LEAVE;
    return true;
}

static const struct nt_option options[] = {
    {.name = "calling-contexts",
     .help = NT_FORM_HELP " An archive that is merged already is rewritten, and =off turns it back.",
     .fallback = "as the archive is, or as the run was told",
     .offset = offsetof(struct request, form),
     .parse = nt_parse_form},
    {0},
};

static bool fulfil(const struct request *request, struct nt_merge_outcome *outcome, struct nt_error *error)
{
    signal(SIGCHLD, SIG_DFL); /* The traced program may have ignored it. */
    signal(SIGXFSZ, SIG_IGN); /* A write past the limit then fails like one to a full disk. */
    const bool fulfilled =
        request->part
            ? nt_merge_finish_part(request->directory, request->part, request->wait_seconds, outcome, error)
            : nt_merge_directory(request->directory, request->form, outcome, error);
    nt_progress_clear();
    return fulfilled;
}

static void announce_archive(const char *directory, const struct nt_merge_outcome *outcome)
{
    char missing[sizeof ", 4294967295 more not traced"] = "";
    if (outcome->missing_ranks)
        snprintf(missing, sizeof missing, ", %" PRIu32 " more not traced", outcome->missing_ranks);
    nt_say("%strace in %s (%s%s, %s); next: numatrace report %s", outcome->complete ? "" : "incomplete ",
           directory, nt_figure_things(outcome->processes, "rank").text, missing,
           nt_figure_things(outcome->samples, "sample").text, directory);
}

static int merge_and_tell(const struct request *request)
{
    struct nt_merge_outcome outcome;
    struct nt_error error;
    char *directory = nt_shell_word(request->directory);
    const bool succeeded = fulfil(request, &outcome, &error);
    if (!succeeded && nt_files_exist(nt_path_in(request->directory, NT_JOURNAL_DIRECTORY).text))
        nt_say("%s%s; next: numatrace merge %s", error.message, strstr(error.message, KEPT) ? "" : "; " KEPT,
               directory);
    else if (!succeeded)
        nt_say("%s", error.message);
    else if (outcome.merged)
        announce_archive(directory, &outcome);
    else if (!request->part)
        nt_say("the trace in %s is merged already; next: numatrace report %s", directory, directory);
    nt_free(directory);
    return succeeded ? NT_EXIT_DONE : NT_EXIT_FAILED;
}

int nt_merge_and_tell(const char *directory, enum nt_archive_form form)
{
    return merge_and_tell(&(struct request){.directory = directory, .form = form});
}

static int merge(int argc, char **argv)
{
    struct nt_arguments arguments;
    struct request request = {0};
    if (!nt_options_parse(&nt_command_merge, options, &request, argc, argv, &arguments))
        return arguments.exit_status;
    request.directory = arguments.operands[0];
    nt_progress_enable();
    const struct nt_job job = nt_job_identify(environ);
    if (job.ranks <= 1)
        return merge_and_tell(&request);
    nt_merge_convert_share(request.directory, (size_t)job.rank, (size_t)job.ranks);
    return job.rank == 0 ? merge_and_tell(&request) : NT_EXIT_DONE;
}

static int finish(int argc, char **argv)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_finish, NULL, NULL, argc, argv, &arguments))
        return arguments.exit_status;
    const char *seconds = arguments.operands[2];
    char *end;
    const struct request request = {arguments.operands[0], arguments.operands[1], strtoull(seconds, &end, 10),
                                    NT_FORM_AS_IT_IS};
    if (end == seconds || *end || request.wait_seconds > UINT32_MAX)
        return nt_usage_error(&nt_command_finish, "'%s' is not a number of seconds", seconds);
    return merge_and_tell(&request);
}

/** Silent: the merge notes a missing topology in the archive. */
static int save_topology(int argc, char **argv)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_save_topology, NULL, NULL, argc, argv, &arguments))
        return arguments.exit_status;
    struct nt_error error;
    return nt_merge_save_topology(arguments.operands[0], &error) ? NT_EXIT_DONE : NT_EXIT_FAILED;
}

const struct nt_command nt_command_merge = {
    .name = "merge",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Make the archive of a run that was killed or left unmerged",
    .description = "Converts the journals in DIR into the archive DIR/" NT_ANCHOR_FILE ". A run that ends "
                   "normally does this by itself. Use it after a crash, a kill or a full disk, or after "
                   "copying node-local output directories into one. It can be run again at any time, and "
                   "goes on where it stopped. Under mpirun or srun, the processes share the work.",
    .main = merge,
};

const struct nt_command nt_command_finish = {
    .name = "finish",
    .operands = "DIR PART WAIT_SECONDS",
    .least_operands = 3,
    .most_operands = 3,
    .description =
        "Started by a traced process as it ends: converts its journal, and merges if it is the last.",
    .main = finish,
};

const struct nt_command nt_command_save_topology = {
    .name = "save-topology",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .description = "Started by a traced process: saves this host's topology among the journals.",
    .main = save_topology,
};
