/* numatrace export */
#include "render/export.h"

#include "base/text.h"
#include "cli/options.h"
#include "cli/output_file.h"
#include "cli/report_archive.h"
#include "format/run_directory.h"
#include "merge/files.h"

#include <stdlib.h>
#include <string.h>

struct request {
    const struct nt_export_format *format;
    const char *output;
    struct nt_archive *archive;
};

static bool parse_format(const char *text, void *field, struct nt_error *error)
{
    return (*(const struct nt_export_format **)field = nt_export_format_find(text, error)) != NULL;
}

static const struct nt_option options[] = {
    {.name = "to",
     .argument = "FORMAT",
     .help = "perfetto: the timeline of regions, messages and counters, as JSON for Perfetto. "
             "samples-csv: a row for each sample, for pandas, R or a spreadsheet.",
     .offset = offsetof(struct request, format),
     .parse = parse_format,
     .choices = nt_export_format_name},
    {.name = "output",
     .letter = 'o',
     .argument = "FILE",
     .help = "The file to write, or - for the standard output. A name that ends in .gz is compressed.",
     .fallback = "-",
     .offset = offsetof(struct request, output)},
    {0},
};

static void write_export(const void *context, FILE *out)
{
    const struct request *request = context;
    struct nt_error damage;
    if (!request->format->write(request->archive, out, &damage))
        nt_say("the export is incomplete: %s", damage.message);
}

/** An archive's anchor or definitions, by name; or a file that exists among its events. */
static bool belongs_to_archive(const char *path)
{
    char *linked = realpath(path, NULL);
    const char *target = linked ? linked : path, *name = nt_path_base(target);
    char *directory = nt_text_format("%.*s", (int)(name - target), target);
    const bool belongs = strcmp(name, NT_ANCHOR_FILE) == 0 || strcmp(name, NT_ARCHIVE_NAME ".def") == 0 ||
                         (linked && nt_text_ends_with(directory, "/" NT_ARCHIVE_NAME "/") &&
                          nt_files_exist(nt_path_in(directory, "../" NT_ANCHOR_FILE).text));
    nt_free(directory);
    free(linked);
    return belongs;
}

static int export(int argc, char **argv)
{
    struct request request = {.output = "-"};
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_export, options, &request, argc, argv, &arguments))
        return arguments.exit_status;
    if (!request.format)
        return nt_usage_error(&nt_command_export, "choose a format: --to perfetto or --to samples-csv");
    if (!*request.output)
        return nt_usage_error(&nt_command_export, "--output needs the name of a file, or -");
    if (belongs_to_archive(request.output))
        return nt_usage_error(&nt_command_export, "%s is the name of an archive's own file; choose another",
                              request.output);
    struct nt_error error;
    request.archive = nt_open_results(arguments.operands[0], &error);
    bool written = request.archive;
    if (written && !nt_archive_catalog(request.archive)->run.complete)
        nt_say("the trace is incomplete, and so is this export; `numatrace report` tells why");
    if (written && strcmp(request.output, "-") == 0)
        write_export(&request, stdout);
    else if (written)
        written = nt_output_file_write(request.output, write_export, &request, &error);
    if (!written)
        nt_say("%s", error.message);
    nt_archive_close(request.archive);
    return written ? NT_EXIT_DONE : NT_EXIT_FAILED;
}

const struct nt_command nt_command_export = {
    .name = "export",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write a run's data for other tools",
    .description = "Converts the archive in DIR into a format that other tools read.",
    .main = export,
};
