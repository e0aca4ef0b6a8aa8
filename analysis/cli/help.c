#include "cli/help.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/installation.h"
#include "numatrace.h"
#include "render/terminal.h"

#include <string.h>

enum {
    WIDTH_IN_A_PIPE = 80,
    WIDEST_PROSE = 110,
    /* With less room than this beside its head, a text goes below it. */
    NARROWEST_TEXT = 30,
    COLUMN_BELOW = 10,
    COMMAND_COLUMN = 11,
    OPTION_COLUMN = 26
};

void nt_help_print_entry(FILE *out, const char *head, size_t column, const char *text)
{
    const size_t columns = nt_terminal_detect(out).width;
    const size_t width = columns ? NT_MIN(columns, WIDEST_PROSE) : WIDTH_IN_A_PIPE;
    if (column + NARROWEST_TEXT > width)
        column = NT_MIN(column, COLUMN_BELOW);
    const bool below = *head && strlen(head) >= column;
    if (below)
        fprintf(out, "%s\n", head);
    char *printable = nt_printable(text), *wrapped = nt_text_wrap(printable, column, width);
    fprintf(out, "%-*s%s\n", (int)column, below ? "" : head, wrapped);
    nt_free(wrapped);
    nt_free(printable);
}

static void print_lines(FILE *out, size_t column, const char *text)
{
    char *lines = nt_text_copy(text), *rest = lines;
    for (const char *line; (line = strsep(&rest, "\n"));)
        nt_help_print_entry(out, "", column, line);
    nt_free(lines);
}

void nt_help_print_overview(FILE *out)
{
    print_lines(out, 0, "Usage: numatrace COMMAND [ARGUMENT...]\n\n" NT_PURPOSE "\n\nCommands:");
    for (const struct nt_command *const *command = nt_commands; *command; command++) {
        char *head = nt_text_format("  %s", (*command)->name);
        if ((*command)->summary)
            nt_help_print_entry(out, head, COMMAND_COLUMN, (*command)->summary);
        nt_free(head);
    }
    fputs("\nTo begin:\n", out);
    print_lines(out, 2, NT_FIRST_STEPS);
    print_lines(out, 0,
                "\n`numatrace COMMAND --help` describes a command; `numatrace --version` gives the version.");
}

char *nt_help_of_option(const struct nt_option *option)
{
    return option->fallback ? nt_text_format("%s Default: %s.", option->help, option->fallback)
                            : nt_text_copy(option->help);
}

static void print_option(const struct nt_option *option)
{
    char *head = option->letter ? nt_text_format("  -%c, --%s", option->letter, option->name)
                                : nt_text_format("      --%s", option->name);
    if (option->argument)
        nt_text_append(&head, " %s", option->argument);
    char *help = nt_help_of_option(option);
    nt_help_print_entry(stdout, head, OPTION_COLUMN, help);
    nt_free(help);
    nt_free(head);
}

void nt_help_print_command(const struct nt_command *command, const struct nt_option *options, size_t count)
{
    char *usage = nt_text_format("numatrace %s %s%s", command->name, count > 1 ? "[OPTION...] " : "",
                                 command->operands);
    nt_help_print_entry(stdout, "Usage:", strlen("Usage: "), usage);
    nt_free(usage);
    putchar('\n');
    print_lines(stdout, 0, command->description);
    fputs("\nOptions:\n", stdout);
    for (size_t i = 0; i < count; i++)
        print_option(&options[i]);
}

void nt_help_print_version(void)
{
    puts("numatrace " NUMATRACE_VERSION);
    char *prefix = nt_installation_prefix(NULL), *missing = NULL;
    for (size_t i = 0; prefix && i < NT_COUNT_OF(nt_mpi_families); i++)
        if (!nt_installation_has_module(prefix, &nt_mpi_families[i]))
            nt_text_append(&missing, "%s%s", missing ? " and " : "Built without ", nt_mpi_families[i].name);
    if (missing) {
        nt_text_append(&missing, ": such programs are sampled, but their MPI calls are not traced.");
        print_lines(stdout, 0, missing);
    }
    nt_free(missing);
    nt_free(prefix);
}
