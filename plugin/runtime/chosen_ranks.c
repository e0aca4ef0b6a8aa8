#include "runtime/chosen_ranks.h"

#include "base/compiler.h"
#include "format/subset.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

const char *nt_chosen_ranks_list(const struct nt_chosen_ranks *chosen, const struct nt_settings *settings)
{
    if (settings->ranks)
        return strcmp(settings->ranks, NT_ALL_RANKS) == 0 ? NULL : settings->ranks;
    return *chosen->thinned ? chosen->thinned : NULL;
}

struct nt_chosen_ranks nt_chosen_ranks_of(const struct nt_settings *settings, int32_t rank, int32_t ranks)
{
    struct nt_chosen_ranks chosen = {.count = (uint32_t)NT_MAX(ranks, 1)};
    if (rank < 0)
        return chosen;
    /* The stride is odd, so that it does not fall on the same cores of every host. A plan is for all. */
    if (ranks > NT_MOST_RANKS_BY_DEFAULT && !settings->hosts && !settings->placement)
        snprintf(chosen.thinned, sizeof chosen.thinned, "0-:%u",
                 ((chosen.count - 1) / NT_MOST_RANKS_BY_DEFAULT + 1) | 1);
    const char *list = nt_chosen_ranks_list(&chosen, settings);
    if (!list)
        return chosen;
    uint32_t count = 0;
    chosen.first = -1;
    for (int32_t other = NT_MAX(ranks - 1, rank); other >= 0; other--) {
        if (nt_rank_list_has(list, (uint32_t)other)) {
            chosen.first = other;
            count++;
        }
    }
    chosen.count = NT_MAX(count, 1U);
    return chosen;
}

bool nt_chosen_ranks_include(const struct nt_chosen_ranks *chosen, const struct nt_settings *settings,
                             int32_t rank)
{
    const char *list = nt_chosen_ranks_list(chosen, settings);
    struct utsname names = {0};
    uname(&names);
    return (!list || rank < 0 || nt_rank_list_has(list, (uint32_t)rank)) &&
           (!settings->hosts || nt_host_list_has(settings->hosts, names.nodename));
}
