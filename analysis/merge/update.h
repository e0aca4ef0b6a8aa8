/** Brings a run's archive up to date with its journals, and removes those when they are no longer needed. */
#ifndef NT_MERGE_UPDATE_H
#define NT_MERGE_UPDATE_H

#include "merge/merge.h"

/** As nt_merge_is_needed(). */
bool nt_update_is_needed(const char *directory);

/** Whether @p directory has a readable archive, and it is not of @p form. */
bool nt_update_would_change_form(const char *directory, enum nt_archive_form form);

/** The caller holds the lock. @p outcome is left alone if no archive is written. */
bool nt_update(const char *directory, enum nt_archive_form form, struct nt_merge_outcome *outcome,
               struct nt_error *error);

#endif
