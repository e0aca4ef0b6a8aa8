/* numatrace diff */
#include "render/diff.h"

#include "cli/report_archive.h"
#include "cli/report_options.h"
#include "cli/scenario_options.h"
#include "cli/wrapper_options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_ROWS = 20
};

static const double USUAL_NOISE = 0.2;

struct choices {
    enum nt_format format;
    size_t top;
    double threshold; /**< NaN if not given. */
    unsigned watched; /**< 0 if not given. */
    double noise;
    struct nt_wrapper_choices wrappers;
    struct nt_scenario scenario;
};

struct run {
    struct nt_archive *archive;
    struct nt_dataset recorded;
    struct nt_prediction *prediction;
    struct nt_profile *profile;
};

static bool parse_percent(const char *text, void *field, struct nt_error *error)
{
    char *end;
    const double percent = strtod(text, &end);
    if (end == text || !(isdigit((unsigned char)*text) || *text == '.') || !isfinite(percent) ||
        (*end && strcmp(end, "%") != 0))
        return nt_fail(error, "expected a percentage, such as 10 or 2.5%%");
    *(double *)field = percent / 100;
    return true;
}

static const char *metric_choice(size_t index)
{
    return index < NT_WATCHABLE_METRICS ? nt_metric_name((enum nt_metric)index) : NULL;
}

static bool parse_metrics(const char *text, void *field, struct nt_error *error)
{
    do {
        const size_t length = strcspn(text, ",");
        enum nt_metric metric = 0;
        while ((int)metric < NT_WATCHABLE_METRICS && (strlen(nt_metric_name(metric)) != length ||
                                                      strncmp(text, nt_metric_name(metric), length) != 0))
            metric++;
        if ((int)metric == NT_WATCHABLE_METRICS)
            return nt_fail(error, "expected some of time, remote, faults and run_time, divided by commas");
        *(unsigned *)field |= 1U << metric;
        text += length;
    } while (*text++);
    return true;
}

#define FIELD(name) offsetof(struct choices, name)

static const struct nt_option options[] = {
    {"threshold", 0, "PERCENT",
     "Exit with status 3 if DIR2 is worse, beyond chance, by more than this part of DIR1's total; for the "
     "remote share, by this many points.",
     NULL, FIELD(threshold), parse_percent},
    {"fail-on", 0, "LIST", "What --threshold watches: some of time, remote, faults and run_time.",
     "time,remote,faults", FIELD(watched), parse_metrics, metric_choice},
    {"noise", 0, "PERCENT", "By how much equal runs differ on this machine, besides sampling error.", "20",
     FIELD(noise), parse_percent},
    {"format", 0, "FORMAT", "text, json or csv.", "text", FIELD(format), nt_parse_format, nt_format_choice},
    {"top", 0, "N|all", "The most rows that the text shows of a table. JSON and CSV have all.", "20",
     FIELD(top), nt_parse_top},
    NT_WRAPPER_OPTIONS(FIELD(wrappers)),
    NT_SCENARIO_OPTIONS(FIELD(scenario)),
    {0},
};

static bool open_run(struct run *run, const char *path, const struct choices *choices, struct nt_error *error)
{
    run->archive = nt_open_results(path, error);
    if (!run->archive)
        return false;
    nt_dataset_init_from_archive(&run->recorded, run->archive);
    const struct nt_dataset *dataset =
        nt_scenario_apply(&choices->scenario, &run->recorded, &run->prediction, error);
    const struct nt_wrapper_rules rules = nt_wrapper_choices_rules(&choices->wrappers);
    if (dataset)
        run->profile = nt_profile_create(dataset, &rules);
    return dataset;
}

static void close_run(struct run *run)
{
    nt_profile_destroy(run->profile);
    nt_prediction_destroy(run->prediction);
    nt_dataset_deinit(&run->recorded);
    nt_archive_close(run->archive);
}

/** What the text tells goes to stderr for the other formats, where the log of a CI job shows it. */
static void write_diff(const struct nt_diff *diff, enum nt_format format)
{
    if (format == NT_FORMAT_TEXT) {
        const struct nt_terminal terminal = nt_terminal_detect(stdout);
        nt_diff_write_text(diff, &terminal);
        return;
    }
    (format == NT_FORMAT_JSON ? nt_diff_write_json : nt_diff_write_csv)(diff, stdout);
    NT_VEC_EACH (caveat, &diff->comparison->caveats)
        nt_say("%s", *caveat);
    char *regression = nt_diff_describe_regression(diff);
    if (regression)
        nt_say("a regression: %s", regression);
    nt_free(regression);
}

static int compare(char **paths, const struct choices *choices)
{
    struct run before = {0}, after = {0};
    struct nt_comparison comparison = {0};
    struct nt_error error;
    int status = NT_EXIT_FAILED;
    if (open_run(&before, paths[0], choices, &error) && open_run(&after, paths[1], choices, &error) &&
        nt_comparison_init(&comparison, before.profile, after.profile, choices->noise, &error)) {
        nt_wrapper_choices_warn(&choices->wrappers, before.recorded.catalog, after.recorded.catalog);
        struct nt_diff diff = {&comparison, {paths[0], paths[1]}, .top = choices->top};
        if (!isnan(choices->threshold))
            diff.gate = (struct nt_gate){choices->watched ? choices->watched : NT_USUALLY_WATCHED,
                                         choices->threshold};
        write_diff(&diff, choices->format);
        status = nt_is_regression(&diff.gate, &comparison) ? NT_EXIT_REGRESSION : NT_EXIT_DONE;
    } else {
        nt_say("%s", error.message);
    }
    nt_comparison_deinit(&comparison);
    close_run(&after);
    close_run(&before);
    return status;
}

static int run_diff(int argc, char **argv, struct choices *choices)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_diff, options, choices, argc, argv, &arguments))
        return arguments.exit_status;
    struct nt_error error;
    if (!nt_scenario_check(&choices->scenario, &error))
        return nt_usage_error(&nt_command_diff, "%s", error.message);
    if (choices->watched && isnan(choices->threshold))
        return nt_usage_error(&nt_command_diff, "--fail-on needs a --threshold");
    return compare(arguments.operands, choices);
}

static int diff_main(int argc, char **argv)
{
    struct choices choices = {.top = USUAL_ROWS, .threshold = NAN, .noise = USUAL_NOISE};
    const int status = run_diff(argc, argv, &choices);
    nt_wrapper_choices_deinit(&choices.wrappers);
    return status;
}

const struct nt_command nt_command_diff = {
    .name = "diff",
    .operands = "DIR1 DIR2",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Compare two runs, by object and by region",
    .description =
        "Compares the run in DIR2 with the earlier one in DIR1: time, remote share and page faults. "
        "Objects and regions are matched by their source, so the program may have been edited and "
        "built again. A difference counts only if it exceeds sampling error and noise.",
    .main = diff_main,
};
