/* numatrace manual: the pages of section 1, from the tables that drive --help and the settings. */
#include "base/memory.h"
#include "base/text.h"
#include "cli/help.h"
#include "format/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/** Prints @p text as one line of roff, in which `code` is bold. */
static void put_line(const char *text)
{
    if (*text == '.')
        fputs("\\&", stdout);
    for (bool in_code = false; *text; text++) {
        if (*text == '`')
            fputs((in_code = !in_code) ? "\\fB" : "\\fR", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

/** Puts @p request before each line of @p text that is not empty, except the first. */
static void put_lines(const char *request, const char *text)
{
    char *lines = nt_text_copy(text), *rest = lines;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (*line && line != lines)
            puts(request);
        if (*line)
            put_line(line);
    }
    nt_free(lines);
}

/** Releases @p term and @p text. */
static void put_item(char *term, char *text)
{
    puts(".TP");
    put_line(term);
    put_line(text);
    nt_free(term);
    nt_free(text);
}

static void put_heading(const char *page, const char *summary)
{
    puts(".nh\n.ad l\n.SH NAME");
    char *line = nt_text_format("%s - %c%s", page, tolower((unsigned char)*summary), summary + 1);
    put_line(line);
    nt_free(line);
}

static void put_option(const struct nt_option *option)
{
    char *term = option->letter ? nt_text_format("`-%c`, `--%s`", option->letter, option->name)
                                : nt_text_format("`--%s`", option->name);
    if (option->argument)
        nt_text_append(&term, " %s", option->argument);
    put_item(term, nt_help_of_option(option));
}

static void put_settings(void)
{
    puts(".SH ENVIRONMENT\nThese variables also work without this command, under\n.BR LD_PRELOAD .\n"
         "An option overrides its variable.\nA bad value gets a warning, and the default is used.");
    for (const struct nt_setting *setting = nt_setting_table; setting->variable; setting++)
        put_item(
            nt_text_format("`%s`=%s", setting->variable, setting->argument ? setting->argument : "on|off"),
            nt_text_format("As `--%s`.", setting->flag));
}

static void put_command_page(const struct nt_command *command, const struct nt_option *options, size_t count)
{
    char *page = nt_text_format("numatrace-%s", command->name);
    char *usage = nt_text_format("`numatrace %s` %s%s", command->name, count > 1 ? "[OPTION...] " : "",
                                 command->operands);
    put_heading(page, command->summary);
    puts(".SH SYNOPSIS");
    put_line(usage);
    puts(".SH DESCRIPTION");
    put_lines(".PP", command->description);
    puts(".SH OPTIONS");
    for (size_t i = 0; i < count; i++)
        put_option(&options[i]);
    if (command == &nt_command_run)
        put_settings();
    puts(".SH SEE ALSO\n.BR numatrace (1)");
    nt_free(usage);
    nt_free(page);
}

static void put_main_page(void)
{
    put_heading("numatrace", "memory and NUMA profiler for MPI+OpenMP programs");
    puts(".SH SYNOPSIS");
    put_lines(".br", "`numatrace` COMMAND [ARGUMENT...]\n`numatrace --help` | `--version`");
    puts(".SH DESCRIPTION");
    put_line(NT_PURPOSE);
    puts(
        "It needs no recompilation, no root and no hardware counters, and uses those counters where it can.\n"
        ".SH COMMANDS");
    for (const struct nt_command *const *command = nt_commands; *command; command++)
        if ((*command)->summary)
            put_item(nt_text_format("`numatrace-%s`(1)", (*command)->name),
                     nt_text_format("%s.", (*command)->summary));
    puts(".SH ENVIRONMENT");
    put_lines(".PP",
              "The settings of a trace, such as `NUMATRACE_OUTPUT`, are in `numatrace-run`(1).\n"
              "Text on a terminal fits its width, or `COLUMNS`. `NO_COLOR` or `TERM=dumb` turns colour off.");
    puts(".SH EXIT STATUS");
    put_line(
        "0 when done, also on an incomplete archive; 1 on failure; 2 on wrong usage; 3 for a regression that "
        "`diff` found. `run` gives the program's status.");
    puts(".SH EXAMPLES");
    put_lines(".br", NT_FIRST_STEPS);
    puts(".SH SEE ALSO\n.BR numatrace (3),\n.BR numatrace_sampling (3),\n.BR numactl (8),\n.BR lstopo "
         "(1)\n.PP");
    put_line("The whole manual, with a tutorial, is in `share/doc/numatrace` of the installation.");
}

static int manual(int argc, char **argv)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_manual, NULL, NULL, argc, argv, &arguments))
        return arguments.exit_status;
    const struct nt_command *command = arguments.count ? nt_command_find(arguments.operands[0]) : NULL;
    if (arguments.count == 0)
        put_main_page();
    else if (command && command->summary)
        nt_options_show(command, put_command_page);
    else
        return nt_usage_error(&nt_command_manual, "'%s' has no page", arguments.operands[0]);
    return NT_EXIT_DONE;
}

const struct nt_command nt_command_manual = {
    .name = "manual",
    .operands = "[COMMAND]",
    .most_operands = 1,
    .description = "Started by the build: prints the manual page of COMMAND, or of numatrace, in roff. The "
                   "build adds the title line, which has the date.",
    .main = manual,
};
