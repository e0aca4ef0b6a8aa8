/** The lists by which a user chooses the ranks and the hosts to trace. Commas divide their items. */
#ifndef NT_FORMAT_SUBSET_H
#define NT_FORMAT_SUBSET_H

#include <stdbool.h>
#include <stdint.h>

#define NT_ALL_RANKS "0-"

/** An item is N, FIRST-LAST or FIRST-; a range may end in :STRIDE. */
bool nt_rank_list_is_valid(const char *list);
bool nt_rank_list_has(const char *list, uint32_t rank);

/** An item is a name in which `*` and `?` are as in the shell, and [01-04,7] is one of those numbers. */
bool nt_host_list_is_valid(const char *list);
/** Whether an item matches @p host, with or without its domain. */
bool nt_host_list_has(const char *list, const char *host);

#endif
