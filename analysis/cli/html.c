/* numatrace html */
#include "cli/advice_options.h"
#include "cli/output_file.h"
#include "cli/report_archive.h"
#include "html/page.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

struct choices {
    const char *output;
    struct nt_words source_directories;
    bool no_source;
    struct nt_advice_choices advice;
};

static bool parse_directory(const char *text, void *words, struct nt_error *error)
{
    struct stat status;
    if (stat(text, &status) != 0 || !S_ISDIR(status.st_mode))
        return nt_fail(error, "expected a directory");
    return nt_parse_word(text, words, error);
}

#define FIELD(name) offsetof(struct choices, name)

static const struct nt_option options[] = {
    {"output", 'o', "FILE", "The page to write, or - for the standard output.", NULL, FIELD(output), NULL},
    {"source-dir", 0, "DIR", "Look for the source files here, before the place where they were compiled.",
     NULL, FIELD(source_directories), parse_directory},
    {"no-source", 0, NULL, "Leave the text of the source files out of the page.", NULL, FIELD(no_source),
     NULL},
    NT_ADVICE_OPTIONS(FIELD(advice)),
    {0},
};

static bool is_page(const char *path)
{
    char start[sizeof NT_PAGE_SIGNATURE] = "";
    gzFile file = gzopen(path, "re"); /* It reads plain files too. */
    if (!file)
        return false;
    const size_t size = gzfread(start, 1, sizeof start - 1, file);
    gzclose(file);
    return size > 0 && strcmp(start, NT_PAGE_SIGNATURE) == 0;
}

static bool check_output(const char *path, struct nt_error *error)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode))
        return nt_fail(error, "%.700s is a directory; name a file, as in -o report.html", path);
    return !S_ISREG(status.st_mode) || status.st_size == 0 || is_page(path) ||
           nt_fail(error,
                   "%.700s exists and is not a page of numatrace's; name another file, or remove that one",
                   path);
}

static void fill_file(const void *page, FILE *out)
{
    nt_page_write(page, out);
}

static bool write_page(const struct nt_opened_run *run, const struct choices *choices, struct nt_error *error)
{
    struct nt_advice *advice = nt_advise_as_chosen(&choices->advice, &run->dataset, error);
    if (!advice)
        return false;
    const struct nt_page_request page = {
        .shown = choices->advice.scenario.machine ? nt_prediction_dataset(advice->prediction) : &run->dataset,
        .advice = advice,
        .sources = {choices->no_source, nt_patterns_of(&choices->source_directories)},
        .archive = run->archive,
    };
    bool written = true;
    if (strcmp(choices->output, "-") == 0)
        nt_page_write(&page, stdout);
    else if ((written = nt_output_file_write(choices->output, fill_file, &page, error)))
        nt_say("wrote %s; open it in a web browser, here or on any other machine", choices->output);
    nt_advice_destroy(advice);
    return written;
}

static int run_html(int argc, char **argv, struct choices *choices)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_html, options, choices, argc, argv, &arguments))
        return arguments.exit_status;
    if (!choices->output || !*choices->output)
        return nt_usage_error(&nt_command_html, "name the file to write, as in -o report.html");
    struct nt_error error;
    if (!nt_scenario_check(&choices->advice.scenario, &error))
        return nt_usage_error(&nt_command_html, "%s", error.message);
    struct nt_opened_run run = {0};
    const bool done = check_output(choices->output, &error) &&
                      nt_open_run(arguments.operands[0], &run, &error) && write_page(&run, choices, &error);
    nt_close_run(&run);
    if (!done)
        nt_say("%s", error.message);
    return done ? NT_EXIT_DONE : NT_EXIT_FAILED;
}

static int html_main(int argc, char **argv)
{
    struct choices choices = {0};
    const int status = run_html(argc, argv, &choices);
    NT_VEC_FREE(&choices.source_directories.given);
    nt_wrapper_choices_deinit(&choices.advice.wrappers);
    return status;
}

const struct nt_command nt_command_html = {
    .name = "html",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write a run as one web page, with its findings and figures",
    .description =
        "Writes the run in DIR as a page that opens offline: the findings, the machine, the objects, a "
        "timeline, the source and the quality of the data.\n"
        "\n"
        "The page holds excerpts of the program's source, unless --no-source is given.",
    .main = html_main,
};
