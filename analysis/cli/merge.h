/** The merge, for commands that write journals themselves. */
#ifndef NT_CLI_MERGE_H
#define NT_CLI_MERGE_H

#include "merge/merge.h"

#define NT_FORM_HELP \
    "Write the archive with OTF2's calling contexts, for Vampir, in place of Enter and Leave."

/** Parses --calling-contexts into an enum nt_archive_form. */
bool nt_parse_form(const char *text, void *field, struct nt_error *error);

/** Merges the journals of @p directory, tells the user how it went, and gives the exit status. */
int nt_merge_and_tell(const char *directory, enum nt_archive_form form);

#endif
