/* numatrace completions: the words that packaging/completion.bash offers. */
#include "cli/options.h"

#include <stdio.h>

static void print_form(const char *dashes, int length, const char *name, const struct nt_option *option)
{
    printf("%s%.*s %s", dashes, length, name, option->argument ? option->argument : "");
    for (size_t i = 0; option->choices && option->choices(i); i++)
        printf(" %s", option->choices(i));
    putchar('\n');
}

static void print_words(const struct nt_command *command, const struct nt_option *options, size_t count)
{
    puts(command->operands);
    for (const struct nt_option *option = options; option < options + count; option++) {
        print_form("--", -1, option->name, option);
        if (option->letter)
            print_form("-", 1, &option->letter, option);
    }
}

static int completions(int argc, char **argv)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_completions, NULL, NULL, argc, argv, &arguments))
        return arguments.exit_status;
    if (arguments.count == 0) {
        for (const struct nt_command *const *command = nt_commands; *command; command++)
            if ((*command)->summary)
                puts((*command)->name);
        return NT_EXIT_DONE;
    }
    const struct nt_command *command = nt_command_find(arguments.operands[0]);
    if (!command)
        return nt_usage_error(&nt_command_completions, "'%s' is not a command", arguments.operands[0]);
    nt_options_show(command, print_words);
    return NT_EXIT_DONE;
}

const struct nt_command nt_command_completions = {
    .name = "completions",
    .operands = "[COMMAND]",
    .most_operands = 1,
    .description =
        "Started by the shell's completion, and by the build: lists the commands. For COMMAND, it prints a "
        "line with the operands, and then one for each option: the option, the name of its value, and "
        "the words that this can be.",
    .main = completions,
};
