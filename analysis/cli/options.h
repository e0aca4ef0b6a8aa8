/** A command's options: one table drives the parsing, the help, the manual pages and the completion. */
#ifndef NT_CLI_OPTIONS_H
#define NT_CLI_OPTIONS_H

#include "base/error.h"
#include "base/suggest.h"
#include "cli/command.h"

#include <stddef.h>

/** A table ends with a row of zeros. */
struct nt_option {
    const char *name;
    char letter;          /**< Its short form, or 0. */
    const char *argument; /**< Its name in the help; NULL for a switch. */
    const char *help;
    const char *fallback; /**< The default, as the help words it; or NULL. */
    size_t offset;        /**< Of its field among the command's values. */
    /**
     * Called each time the option is given; @p error says what was expected, without naming the option.
     * A switch passes "on", or the text after its '='. If NULL, the field is a `const char *` that gets the
     * text, or for a switch a `bool`.
     */
    bool (*parse)(const char *text, void *field, struct nt_error *error);
    nt_choices
        *choices; /**< For suggestions and completion. Left out if the value is not one of a few words. */
};

struct nt_arguments {
    char **operands; /**< Ends with NULL. Points into argv. */
    int count;
    int exit_status; /**< If the command must not go on. */
};

/**
 * Fills @p values from the options, which may be NULL for none, and checks the number of operands. False if
 * the command must return `arguments->exit_status`: the help was asked for, or a mistake has been reported.
 */
bool nt_options_parse(const struct nt_command *command, const struct nt_option *options, void *values,
                      int argc, char **argv, struct nt_arguments *arguments);

/** Reports a mistake in the use of @p command, and gives NT_EXIT_USAGE. */
NT_PRINTF(2, 3) int nt_usage_error(const struct nt_command *command, const char *format, ...);

/** Gets all options of @p command, with --help as the last. They are valid only during the call. */
typedef void nt_options_reader(const struct nt_command *command, const struct nt_option *options,
                               size_t count);

/** Asks @p command for its help, but lets @p reader present it. */
void nt_options_show(const struct nt_command *command, nt_options_reader *reader);

#endif
