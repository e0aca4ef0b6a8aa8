/**
 * The commands of the numatrace program. To add one: a file that defines it, a line here, a row in main.c.
 */
#ifndef NT_CLI_COMMAND_H
#define NT_CLI_COMMAND_H

#include "base/compiler.h"

#include <stdbool.h>

enum nt_exit_status {
    NT_EXIT_DONE = 0,
    NT_EXIT_FAILED = 1,
    NT_EXIT_USAGE = 2,
    NT_EXIT_REGRESSION = 3,
};

struct nt_command {
    const char *name;
    const char *operands; /**< As the usage line shows them, such as "DIR". */
    int least_operands;
    int most_operands;
    bool runs_program;       /**< The first operand ends the options, and any number may follow it. */
    const char *summary;     /**< Its line in the list of commands. NULL for one that only we start. */
    const char *description; /**< For its own help, which wraps each line of it. */
    /** argv[0] is the command's name. Gives the exit status. */
    int (*main)(int argc, char **argv);
};

extern const struct nt_command nt_command_run;
extern const struct nt_command nt_command_report;
extern const struct nt_command nt_command_advise;
extern const struct nt_command nt_command_html;
extern const struct nt_command nt_command_diff;
extern const struct nt_command nt_command_merge;
extern const struct nt_command nt_command_import;
extern const struct nt_command nt_command_export;
extern const struct nt_command nt_command_doctor;
extern const struct nt_command nt_command_finish;
extern const struct nt_command nt_command_save_topology;
extern const struct nt_command nt_command_exercise;
extern const struct nt_command nt_command_resolve_plan;
extern const struct nt_command nt_command_manual;
extern const struct nt_command nt_command_completions;

/** In the order of the help. Ends with NULL. */
extern const struct nt_command *const nt_commands[];

/** NULL if there is none of that name. */
const struct nt_command *nt_command_find(const char *name);

/**
 * Prints "numatrace: ", the message and a newline on stderr, in one write. Control characters are escaped. It
 * is one line, unless stderr is a terminal that is too narrow for that.
 */
NT_PRINTF(1, 2) void nt_say(const char *format, ...);

/** @p word as a shell would need it, quoted only if it must be. Release it with nt_free(). */
char *nt_shell_word(const char *word);

#endif
