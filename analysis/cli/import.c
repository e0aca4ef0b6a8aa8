/* numatrace import */
#include "import/import.h"

#include "base/text.h"
#include "cli/merge.h"
#include "cli/options.h"
#include "format/run_directory.h"
#include "import/destination.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "numatrace-import"

struct request {
    const char *output;
    const char *event;
    enum nt_archive_form form;
};

static const struct nt_option options[] = {
    {.name = "output",
     .letter = 'o',
     .argument = "DIR",
     .help = "Where the archive goes. If it holds another run, a fresh name beside it is used.",
     .fallback = DEFAULT_OUTPUT,
     .offset = offsetof(struct request, output)},
    {.name = "event",
     .letter = 'e',
     .argument = "NAME",
     .help = "The event that shares are of, by its name or a part of it. The samples of other events are "
             "kept, but weigh nothing.",
     .fallback = "the memory events, else the first",
     .offset = offsetof(struct request, event)},
    {.name = "calling-contexts",
     .help = NT_FORM_HELP,
     .fallback = "off",
     .offset = offsetof(struct request, form),
     .parse = nt_parse_form},
    {0},
};

static bool write_journals(int fd, const char *name, const char *event,
                           const struct nt_destination *destination)
{
    /* Ctrl-C reaches all of a pipeline. It is meant for perf, whose last records are still to come. */
    struct stat status;
    const bool is_pipe = fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
    const sighandler_t on_interrupt = is_pipe ? signal(SIGINT, SIG_IGN) : SIG_ERR;
    signal(SIGXFSZ, SIG_IGN); /* A write past the limit then fails like one to a full disk. */
    nt_names notes = {0};
    struct nt_error error;
    const bool imported = nt_import(fd, destination->journals.text, event, &notes, &error);
    if (on_interrupt != SIG_ERR)
        signal(SIGINT, on_interrupt);
    if (imported) {
        NT_VEC_EACH (note, &notes)
            nt_say("%s", *note);
    } else {
        nt_say("cannot import %s: %s", name, error.message);
        nt_destination_abandon(destination);
    }
    nt_names_free(&notes);
    return imported;
}

static int import_from(int fd, const char *name, const struct request *request)
{
    struct nt_destination destination;
    struct nt_error error;
    if (!nt_destination_claim(&destination, request->output, &error)) {
        nt_say("%s", error.message);
        return NT_EXIT_FAILED;
    }
    if (!write_journals(fd, name, request->event, &destination))
        return NT_EXIT_FAILED;
    if (destination.moved)
        nt_say("%s holds another run, so this one goes to %s", request->output, destination.directory.text);
    return nt_merge_and_tell(destination.directory.text, request->form);
}

static int import(int argc, char **argv)
{
    struct request request = {.output = DEFAULT_OUTPUT};
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_import, options, &request, argc, argv, &arguments))
        return arguments.exit_status;
    const char *path = arguments.operands[0];
    if (!*request.output)
        return nt_usage_error(&nt_command_import, "--output needs the name of a directory");
    if (strcmp(path, "-") == 0)
        return isatty(STDIN_FILENO)
                   ? nt_usage_error(
                         &nt_command_import,
                         "'-' reads a pipe, as in `perf mem record -o - PROGRAM | numatrace import -`")
                   : import_from(STDIN_FILENO, "the standard input", &request);
    struct nt_error error;
    const int fd = nt_import_open(path, &error);
    if (fd < 0) {
        nt_say("cannot import %s: %s", path, error.message);
        return NT_EXIT_FAILED;
    }
    const int status = import_from(fd, path, &request);
    close(fd);
    return status;
}

const struct nt_command nt_command_import = {
    .name = "import",
    .operands = "PERF.DATA",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Make an archive from a recording of Linux perf",
    .description =
        "Converts a recording of `perf mem record` or `perf record` into the archive DIR/" NT_ANCHOR_FILE
        ", on which all reports work. PERF.DATA may be - for a pipe. Functions, lines and variables "
        "get their names from the recorded programs, so import where those are.",
    .main = import,
};
