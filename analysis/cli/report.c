/* numatrace report */
#include "render/report.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/report_archive.h"
#include "cli/report_options.h"
#include "cli/scenario_options.h"
#include "cli/wrapper_options.h"
#include "query/match.h"

#include <inttypes.h>

enum {
    SUMMARY_ROWS = 5,
    VIEW_ROWS = 20,
    DEFAULT_PARTS = 16
};

struct choices {
    struct nt_grouping grouping; /**< Empty for the summary. */
    enum nt_format format;
    size_t top; /**< 0 if not given. */
    uint32_t parts;
    struct nt_words filters[NT_VIEW_COUNT];
    struct nt_time_span time;
    struct nt_wrapper_choices wrappers;
    struct nt_scenario scenario;
};

static const char *view_choice(size_t index)
{
    return index < NT_VIEW_COUNT ? nt_view_name((enum nt_view)index) : NULL;
}

static bool parse_views(const char *text, void *field, struct nt_error *error)
{
    return nt_grouping_parse(text, field, error);
}

static bool parse_parts(const char *text, void *field, struct nt_error *error)
{
    const size_t parts = nt_read_count(text);
    if (parts < 1 || parts > NT_MOST_PARTS)
        return nt_fail(error, "expected a number from 1 to %d", NT_MOST_PARTS);
    *(uint32_t *)field = (uint32_t)parts;
    return true;
}

static bool parse_numbers(const char *text, void *field, struct nt_error *error)
{
    if (!nt_number_list_is_valid(text))
        return nt_fail(error, "expected numbers and ranges, as in 0,2,8-15");
    return nt_parse_word(text, field, error);
}

static bool parse_time(const char *text, void *field, struct nt_error *error)
{
    return nt_time_span_parse(text, field, error);
}

#define FIELD(name) offsetof(struct choices, name)

static const struct nt_option options[] = {
    {"by", 0, "VIEW",
     "A row for each object, function, line, callers, region, thread, rank, cpu, node, cpu-node, level or "
     "offset. Several, as in object,line, are crossed.",
     "a summary", FIELD(grouping), parse_views, view_choice},
    {"format", 0, "FORMAT", "text, json or csv.", "text", FIELD(format), nt_parse_format, nt_format_choice},
    {"top", 0, "N|all", "How many rows the text shows. JSON and CSV have all.", "20, and 5 in the summary",
     FIELD(top), nt_parse_top},
    {"rank", 0, "LIST", "Only these ranks, as in 0,2,8-15.", NULL, FIELD(filters[NT_VIEW_RANK]),
     parse_numbers},
    {"thread", 0, "LIST", "Only these threads of each rank.", NULL, FIELD(filters[NT_VIEW_THREAD]),
     parse_numbers},
    {"region", 0, "NAME", "Only this region and those within it: its name, kind, function or FILE:LINE.",
     NULL, FIELD(filters[NT_VIEW_REGION]), nt_parse_word},
    {"object", 0, "NAME", "Only accesses to this object: its name, its site, or @N.", NULL,
     FIELD(filters[NT_VIEW_OBJECT]), nt_parse_word},
    {"function", 0, "NAME", "Only this function.", NULL, FIELD(filters[NT_VIEW_FUNCTION]), nt_parse_word},
    {"line", 0, "FILE:LINE", "Only this line; also FILE:FIRST-LAST, or a whole FILE.", NULL,
     FIELD(filters[NT_VIEW_LINE]), nt_parse_word},
    {"time", 0, "FROM-TO", "Only these seconds since the start. Either end may be left out.", NULL,
     FIELD(time), parse_time},
    {"parts", 0, "N", "Into how many parts the offset view divides an object.", "16", FIELD(parts),
     parse_parts},
    NT_WRAPPER_OPTIONS(FIELD(wrappers)),
    NT_SCENARIO_OPTIONS(FIELD(scenario)),
    {0},
};

static struct nt_query query_of(const struct choices *choices)
{
    const bool summary = choices->grouping.count == 0;
    struct nt_query query = {
        .groupings = summary ? nt_summary_groupings : &choices->grouping,
        .grouping_count = summary ? NT_SUMMARY_TABLE_COUNT : 1,
        .filter.time = choices->time,
        .wrapper_rules = nt_wrapper_choices_rules(&choices->wrappers),
        .parts = choices->parts,
    };
    for (enum nt_view view = 0; view < NT_VIEW_COUNT; view++)
        query.filter.patterns[view] = nt_patterns_of(&choices->filters[view]);
    return query;
}

/** On stderr, where those who read JSON or CSV see it too. */
static void warn(const struct choices *choices, const struct nt_result *result)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    const struct nt_overview *overview = &result->overview;
    const struct nt_table *table = &result->tables.items[0];
    if (overview->damaged_threads > 0)
        nt_say("the report is incomplete, as %u of %zu threads could not be read to the end: %s",
               overview->damaged_threads, catalog->threads.count, overview->damage.message);
    if (nt_grouping_has(&choices->grouping, NT_VIEW_CALLERS) && !overview->has_stacks)
        nt_say("this run has no call stacks, so only inlined calls are shown; record them with `%s`",
               overview->imported ? "perf record -g" : "numatrace run --stacks");
    if (choices->grouping.count == 1 && choices->grouping.views[0] == NT_VIEW_LEVEL &&
        table->rows.count == 1 && table->rows.items[0].keys[0] == NT_LEVEL_UNKNOWN)
        nt_say("the %s sampler did not tell what served an access; that takes pebs or ibs",
               nt_overview_sampler(overview, catalog));
    if (overview->samples > 0 && result->total.samples == 0)
        nt_say("none of the %" PRIu64
               " samples passes the filters, although each filter names something in this run",
               overview->samples);
    if (result->dataset->assumptions && choices->format == NT_FORMAT_CSV)
        nt_say("CPUs and nodes are predicted, not measured; text and JSON give the assumptions");
    nt_wrapper_choices_warn(&choices->wrappers, catalog, NULL);
}

static void write_report(const struct choices *choices, const struct nt_result *result, const char *path)
{
    const bool summary = choices->grouping.count == 0;
    const size_t usual_top = summary                             ? SUMMARY_ROWS
                             : result->tables.items[0].has_parts ? NT_MAX(choices->parts + 1, VIEW_ROWS)
                                                                 : VIEW_ROWS;
    char *word = nt_shell_word(path), *command = nt_text_format("numatrace report %s", word);
    nt_scenario_append_options(&choices->scenario, &command);
    const struct nt_report report = {result, summary, choices->top ? choices->top : usual_top, command};
    const struct nt_terminal terminal = nt_terminal_detect(stdout);
    if (choices->format == NT_FORMAT_JSON)
        nt_report_write_json(&report, stdout);
    else if (choices->format == NT_FORMAT_CSV)
        nt_report_write_csv(&report, stdout);
    else
        nt_report_write_text(&report, &terminal);
    nt_free(command);
    nt_free(word);
}

static bool report_on(const char *path, const struct choices *choices, struct nt_error *error)
{
    struct nt_opened_run run;
    if (!nt_open_run(path, &run, error))
        return false;
    const struct nt_query query = query_of(choices);
    struct nt_prediction *prediction = NULL;
    const struct nt_dataset *shown = nt_scenario_apply(&choices->scenario, &run.dataset, &prediction, error);
    struct nt_result *result = shown ? nt_query_run(shown, &query, error) : NULL;
    const bool answered = result;
    if (answered) {
        warn(choices, result);
        write_report(choices, result, path);
    }
    nt_result_destroy(result);
    nt_prediction_destroy(prediction);
    nt_close_run(&run);
    return answered;
}

static int run_report(int argc, char **argv, struct choices *choices)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_report, options, choices, argc, argv, &arguments))
        return arguments.exit_status;
    if (nt_grouping_has(&choices->grouping, NT_VIEW_OFFSET) &&
        !nt_grouping_has(&choices->grouping, NT_VIEW_OBJECT) &&
        choices->filters[NT_VIEW_OBJECT].given.count == 0)
        return nt_usage_error(&nt_command_report,
                              "the offset view needs an object: add --object NAME (--by object lists them)");
    struct nt_error error;
    if (!nt_scenario_check(&choices->scenario, &error))
        return nt_usage_error(&nt_command_report, "%s", error.message);
    if (report_on(arguments.operands[0], choices, &error))
        return NT_EXIT_DONE;
    nt_say("%s", error.message);
    return NT_EXIT_FAILED;
}

static int report_main(int argc, char **argv)
{
    struct choices choices = {.parts = DEFAULT_PARTS};
    const int status = run_report(argc, argv, &choices);
    for (enum nt_view view = 0; view < NT_VIEW_COUNT; view++)
        NT_VEC_FREE(&choices.filters[view].given);
    nt_wrapper_choices_deinit(&choices.wrappers);
    return status;
}

const struct nt_command nt_command_report = {
    .name = "report",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Show where a traced run's data lay, and who used it",
    .description =
        "Shows a summary of the run in DIR, or a table of its samples. Journals that are not merged "
        "yet are merged first; a large job is shown from its digests instead.\n"
        "\n"
        "Filters can be combined and repeated, and names may hold * and ?. So `--by line --object grid` "
        "gives the lines that use an object, `--by object --line solver.c:57` the objects that a line uses, "
        "and `--by offset --object grid` the part of it that each thread uses.",
    .main = report_main,
};
