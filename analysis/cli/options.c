#include "cli/options.h"

#include "base/text.h"
#include "base/vec.h"
#include "cli/help.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_LONG_CODE = UCHAR_MAX + 1
};

static const struct nt_option help_option = {.name = "help", .letter = 'h', .help = "Show this help."};

struct parser {
    const struct nt_command *command;
    NT_VEC(struct nt_option) options; /**< The command's, and then the help. */
    NT_VEC(struct option) long_forms;
    NT_VEC(char) short_forms;
};

/* A command's table is its own, and may be made as it starts, so only the parser gets to see it. */
static nt_options_reader *help_reader = nt_help_print_command;

void nt_options_show(const struct nt_command *command, nt_options_reader *reader)
{
    help_reader = reader;
    command->main(2, (char *[]){(char *)command->name, "--help", NULL});
    help_reader = nt_help_print_command;
}

int nt_usage_error(const struct nt_command *command, const char *format, ...)
{
    struct nt_error mistake;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mistake.message, sizeof mistake.message, format, arguments);
    va_end(arguments);
    nt_say("%s", mistake.message);
    fprintf(stderr, "See `numatrace %s --help`.\n", command->name);
    return NT_EXIT_USAGE;
}

static void add_option(struct parser *parser, const struct nt_option *option)
{
    const int switch_argument = option->parse ? optional_argument : no_argument;
    *NT_VEC_PUSH(&parser->long_forms) = (struct option){
        .name = option->name,
        .has_arg = option->argument ? required_argument : switch_argument,
        .val = FIRST_LONG_CODE + (int)parser->options.count,
    };
    *NT_VEC_PUSH(&parser->options) = *option;
    if (option->letter)
        *NT_VEC_PUSH(&parser->short_forms) = option->letter;
    if (option->letter && option->argument)
        *NT_VEC_PUSH(&parser->short_forms) = ':';
}

static void parser_init(struct parser *parser, const struct nt_command *command,
                        const struct nt_option *options)
{
    *parser = (struct parser){.command = command};
    if (command->runs_program)
        *NT_VEC_PUSH(&parser->short_forms) = '+';
    *NT_VEC_PUSH(&parser->short_forms) = ':'; /* We word the errors. */
    for (; options && options->name; options++)
        add_option(parser, options);
    add_option(parser, &help_option);
    NT_VEC_PUSH(&parser->long_forms);
    NT_VEC_PUSH(&parser->short_forms);
}

static void parser_deinit(struct parser *parser)
{
    NT_VEC_FREE(&parser->options);
    NT_VEC_FREE(&parser->long_forms);
    NT_VEC_FREE(&parser->short_forms);
}

/** The option for which getopt_long() gave @p code, or NULL. */
static const struct nt_option *find_option(const struct parser *parser, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &parser->options.items[code - FIRST_LONG_CODE];
    NT_VEC_EACH (option, &parser->options)
        if (option->letter && option->letter == code)
            return option;
    return NULL;
}

static int report_unknown_name(const struct parser *parser, const char *word)
{
    char *name = nt_text_format("%.*s", (int)strcspn(word, "="), word);
    struct nt_suggestion suggestion = {.typed = name + strspn(name, "-")};
    NT_VEC_EACH (option, &parser->options)
        nt_suggestion_offer(&suggestion, option->name);
    const struct nt_command *command = parser->command;
    if (suggestion.best)
        nt_usage_error(command, "%s has no option %s; did you mean --%s?", command->name, name,
                       suggestion.best);
    else
        nt_usage_error(command, "%s has no option %s", command->name, name);
    nt_free(name);
    return NT_EXIT_USAGE;
}

/** As in -format, which getopt_long() refuses at its first letter. */
static bool is_long_form_with_one_dash(const char *word)
{
    return word && word[0] == '-' && word[1] == optopt && isalpha((unsigned char)word[2]);
}

/** getopt_long() has refused something; @p word is the last one that it is done with. */
static int report_refusal(const struct parser *parser, const char *word, const char *next_word)
{
    const struct nt_command *command = parser->command;
    const struct nt_option *option = find_option(parser, optopt);
    if (option && option->argument)
        return nt_usage_error(command, "--%s needs a value: %s", option->name, option->argument);
    if (option)
        return nt_usage_error(command, "--%s takes no value", option->name);
    if (optopt && !is_long_form_with_one_dash(next_word))
        return nt_usage_error(command, "%s has no option -%c", command->name, optopt);
    return report_unknown_name(parser, optopt ? next_word : word);
}

static bool apply(const struct nt_option *option, const char *text, void *values, struct nt_error *error)
{
    void *field = (char *)values + option->offset;
    if (option->parse)
        return option->parse(text, field, error);
    if (option->argument)
        *(const char **)field = text;
    else
        *(bool *)field = true;
    return true;
}

static bool read_options(const struct parser *parser, void *values, int argc, char **argv, int *exit_status)
{
    optind = 0; /* Makes getopt_long() start afresh. */
    for (;;) {
        const int code = getopt_long(argc, argv, parser->short_forms.items, parser->long_forms.items, NULL);
        if (code == -1)
            return true;
        const struct nt_option *option = find_option(parser, code);
        if (!option) {
            *exit_status = report_refusal(parser, argv[optind - 1], argv[optind]);
            return false;
        }
        if (option->name == help_option.name) {
            help_reader(parser->command, parser->options.items, parser->options.count);
            *exit_status = NT_EXIT_DONE;
            return false;
        }
        const char *text = optarg ? optarg : "on";
        struct nt_error error;
        if (!apply(option, text, values, &error)) {
            nt_suggest_choice(option->choices, text, &error);
            *exit_status =
                nt_usage_error(parser->command, "--%s '%s': %s", option->name, text, error.message);
            return false;
        }
    }
}

static int check_operands(const struct nt_command *command, const struct nt_arguments *arguments)
{
    if (arguments->count < command->least_operands)
        return nt_usage_error(command, "%s needs %s", command->name, command->operands);
    if (arguments->count > command->most_operands && !command->runs_program)
        return nt_usage_error(command, "%s takes %s, so '%s' is one argument too many", command->name,
                              command->operands, arguments->operands[command->most_operands]);
    return NT_EXIT_DONE;
}

bool nt_options_parse(const struct nt_command *command, const struct nt_option *options, void *values,
                      int argc, char **argv, struct nt_arguments *arguments)
{
    struct parser parser;
    parser_init(&parser, command, options);
    const bool read = read_options(&parser, values, argc, argv, &arguments->exit_status);
    parser_deinit(&parser);
    if (!read)
        return false;
    arguments->operands = argv + optind;
    arguments->count = argc - optind;
    arguments->exit_status = check_operands(command, arguments);
    return arguments->exit_status == NT_EXIT_DONE;
}
