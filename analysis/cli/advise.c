/* numatrace advise */
#include "advise/plan_writer.h"
#include "advise/remedies.h"
#include "base/text.h"
#include "cli/advice_options.h"
#include "cli/output_file.h"
#include "cli/report_archive.h"
#include "render/advice.h"

#include <string.h>

struct choices {
    enum nt_format format;
    const char *plan;
    struct nt_advice_choices advice;
};

#define FIELD(name) offsetof(struct choices, name)

static const struct nt_option options[] = {
    {"format", 0, "FORMAT", "text, json or csv.", "text", FIELD(format), nt_parse_format, nt_format_choice},
    {"plan", 0, "FILE",
     "Also write a placement plan, for `numatrace run --placement FILE`; - prints the plan alone.", NULL,
     FIELD(plan), NULL},
    NT_ADVICE_OPTIONS(FIELD(advice)),
    {0},
};

static void write_advice(const struct nt_advice *advice, const struct choices *choices, const char *path)
{
    char *word = nt_shell_word(path), *command = nt_text_format("numatrace advise %s", word);
    nt_scenario_append_options(&choices->advice.scenario, &command);
    if (choices->advice.capacity)
        nt_text_append(&command, " --capacity %llu", (unsigned long long)choices->advice.capacity);
    const struct nt_terminal terminal = nt_terminal_detect(stdout);
    if (choices->format == NT_FORMAT_JSON)
        nt_advice_write_json(advice, stdout);
    else if (choices->format == NT_FORMAT_CSV)
        nt_advice_write_csv(advice, stdout);
    else
        nt_advice_write_text(advice, choices->plan ? NULL : command, &terminal);
    nt_free(command);
    nt_free(word);
}

static bool write_plan(const struct nt_advice *advice, const char *path, struct nt_error *error)
{
    size_t entries;
    char *plan = nt_advice_compose_plan(advice, &entries);
    const bool written = nt_plan_may_replace(path, error) && nt_output_file_write_text(path, plan, error);
    nt_free(plan);
    if (!written)
        return false;
    char *word = nt_shell_word(path);
    if (entries > 0)
        nt_say("wrote a plan with %zu %s; apply it with `numatrace run --placement %s`", entries,
               entries == 1 ? "entry" : "entries", word);
    else
        nt_say("the plan in %s is empty: no finding is about data that a plan can place", word);
    nt_free(word);
    return true;
}

static void print_plan(const struct nt_advice *advice)
{
    char *plan = nt_advice_compose_plan(advice, NULL);
    fputs(plan, stdout);
    nt_free(plan);
}

static bool advise_on(const char *path, const struct nt_dataset *recorded, const struct choices *choices,
                      struct nt_error *error)
{
    struct nt_advice *advice = nt_advise_as_chosen(&choices->advice, recorded, error);
    if (!advice)
        return false;
    bool done = true;
    if (choices->plan && strcmp(choices->plan, "-") == 0)
        print_plan(advice);
    else if ((done = !choices->plan || write_plan(advice, choices->plan, error)))
        write_advice(advice, choices, path);
    nt_advice_destroy(advice);
    return done;
}

static int run_advise(int argc, char **argv, struct choices *choices)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_advise, options, choices, argc, argv, &arguments))
        return arguments.exit_status;
    struct nt_error error;
    if (!nt_scenario_check(&choices->advice.scenario, &error))
        return nt_usage_error(&nt_command_advise, "%s", error.message);
    struct nt_opened_run run;
    const bool done = nt_open_run(arguments.operands[0], &run, &error) &&
                      advise_on(arguments.operands[0], &run.dataset, choices, &error);
    nt_close_run(&run);
    if (!done)
        nt_say("%s", error.message);
    return done ? NT_EXIT_DONE : NT_EXIT_FAILED;
}

static int advise_main(int argc, char **argv)
{
    struct choices choices = {0};
    const int status = run_advise(argc, argv, &choices);
    nt_wrapper_choices_deinit(&choices.advice.wrappers);
    return status;
}

const struct nt_command nt_command_advise = {
    .name = "advise",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Say what is wrong with a run's memory, and how to fix it",
    .description =
        "Ranks the memory problems of the run in DIR. Each finding names the data, the line at fault, the "
        "evidence, the fix, and the most that the fix can gain.\n"
        "\n"
        "For a run on a machine with one NUMA node, it also predicts what would go wrong on two.",
    .main = advise_main,
};
