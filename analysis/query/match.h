/** Compares what users type with the names in a catalog. Unknown (empty) names match nothing. */
#ifndef NT_QUERY_MATCH_H
#define NT_QUERY_MATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** The name itself, or a pattern in which `*` and `?` are as in the shell. */
bool nt_match_name(const char *pattern, const char *name);

/** As nt_match_name(), where the scope, template arguments and parameters may each be left out. */
bool nt_match_function(const char *pattern, const char *function);

/** FILE, FILE:LINE or FILE:FIRST-LAST, where FILE may leave out leading directories. */
bool nt_match_line(const char *pattern, const char *file, uint32_t line);

/** Whether @p list reads like "0,2,8-15". */
bool nt_number_list_is_valid(const char *list);
bool nt_number_list_has(const char *list, uint64_t number);
/** Rising @p numbers as in "0-3,8", to release with nt_free(). A long list ends in "...". */
char *nt_number_list_text(const uint32_t *numbers, size_t count);

#endif
