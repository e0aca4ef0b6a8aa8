/* The numatrace program: finds the command, and runs it. */
#include "base/suggest.h"
#include "cli/command.h"
#include "cli/help.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

const struct nt_command *const nt_commands[] = {
    &nt_command_run,
    &nt_command_report,
    &nt_command_advise,
    &nt_command_html,
    &nt_command_export,
    &nt_command_diff,
    &nt_command_merge,
    &nt_command_import,
    &nt_command_doctor,
    /* Started only by numatrace itself. */
    &nt_command_finish,
    &nt_command_save_topology,
    &nt_command_exercise,
    &nt_command_resolve_plan,
    &nt_command_manual,
    &nt_command_completions,
    NULL,
};

const struct nt_command *nt_command_find(const char *name)
{
    const struct nt_command *const *command = nt_commands;
    while (*command && strcmp(name, (*command)->name) != 0)
        command++;
    return *command;
}

static int report_unknown_command(const char *name)
{
    struct nt_suggestion suggestion = {.typed = name};
    nt_suggestion_offer(&suggestion, "--help");
    nt_suggestion_offer(&suggestion, "--version");
    for (const struct nt_command *const *command = nt_commands; *command; command++)
        if ((*command)->summary)
            nt_suggestion_offer(&suggestion, (*command)->name);
    if (suggestion.best)
        nt_say("'%s' is not a command; did you mean `numatrace %s`?", name, suggestion.best);
    else
        nt_say("'%s' is not a command; `numatrace --help` lists them, and `numatrace run PROGRAM` traces "
               "a program",
               name);
    return NT_EXIT_USAGE;
}

static int run_command(int argc, char **argv)
{
    const struct nt_command *command = nt_command_find(argv[0]);
    return command ? command->main(argc, argv) : report_unknown_command(argv[0]);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        nt_help_print_overview(stderr);
        return NT_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        nt_help_print_version();
        return NT_EXIT_DONE;
    }
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 && strcmp(argv[1], "help") != 0)
        return run_command(argc - 1, argv + 1);
    if (argc > 2 && argv[2][0] != '-')
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    nt_help_print_overview(stdout);
    return NT_EXIT_DONE;
}

int main(int argc, char **argv)
{
    const int status = dispatch(argc, argv);
    /* Output that a full disk cut short must not pass for whole. */
    if (fflush(stdout) != 0 || ferror(stdout)) {
        nt_say("cannot write the output: %s", strerror(errno));
        return NT_EXIT_FAILED;
    }
    return status;
}
