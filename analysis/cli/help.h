/** What the program says of itself: --help and --version, as wide as the terminal. */
#ifndef NT_CLI_HELP_H
#define NT_CLI_HELP_H

#include "cli/options.h"

#include <stdio.h>

#define NT_PURPOSE \
    "Shows which data of an MPI+OpenMP program sits on the wrong memory, and which line put it there."
#define NT_FIRST_STEPS \
    "mpirun -np 4 numatrace run -o trace -- ./app\nnumatrace report trace\nnumatrace advise trace"

void nt_help_print_overview(FILE *out);
nt_options_reader nt_help_print_command;

/** The first line is "numatrace VERSION". Any further ones tell what this installation leaves out. */
void nt_help_print_version(void);

/** Prints @p head, and then @p text, made printable and wrapped, from @p column on. */
void nt_help_print_entry(FILE *out, const char *head, size_t column, const char *text);

/** The help of @p option, with its default. Release it with nt_free(). */
char *nt_help_of_option(const struct nt_option *option);

#endif
