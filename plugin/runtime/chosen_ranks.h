/** Which ranks of a job are traced. */
#ifndef NT_RUNTIME_CHOSEN_RANKS_H
#define NT_RUNTIME_CHOSEN_RANKS_H

#include "format/settings.h"

struct nt_chosen_ranks {
    char thinned[sizeof "0-:4294967295"]; /**< The list that a very large job gets by default, or empty. */
    uint32_t count;                       /**< At least 1. With chosen hosts, an upper bound. */
    int32_t first; /**< The lowest chosen rank, which speaks for all; -1 if the list has none of the job's. */
};

/** @p rank is -1 where the launcher is unknown; then no list of ranks applies. */
struct nt_chosen_ranks nt_chosen_ranks_of(const struct nt_settings *settings, int32_t rank, int32_t ranks);

/** The list of the chosen ranks; NULL for all. */
const char *nt_chosen_ranks_list(const struct nt_chosen_ranks *chosen, const struct nt_settings *settings);

/** Whether @p rank, on this host, is to be traced. */
bool nt_chosen_ranks_include(const struct nt_chosen_ranks *chosen, const struct nt_settings *settings,
                             int32_t rank);

#endif
