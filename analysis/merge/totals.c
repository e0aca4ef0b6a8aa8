#include "merge/totals.h"

void nt_totals_add_usage(struct nt_totals *totals, struct nt_catalog *catalog, struct nt_usage usage)
{
    uint64_t *row = nt_map_insert(&totals->usages, (uint64_t)usage.thread << 32 | usage.context);
    if (*row == 0) {
        NT_VEC_APPEND(&catalog->usages, usage);
        *row = catalog->usages.count;
        return;
    }
    struct nt_usage *total = &catalog->usages.items[*row - 1];
    total->faults += usage.faults;
    total->system_time += usage.system_time;
}

void nt_totals_add_visits(struct nt_totals *totals, struct nt_catalog *catalog, struct nt_visits visits)
{
    uint64_t *row = nt_map_insert(&totals->visits, (uint64_t)visits.thread << 32 | visits.region);
    if (*row == 0) {
        NT_VEC_APPEND(&catalog->visits, visits);
        *row = catalog->visits.count;
        return;
    }
    struct nt_visits *total = &catalog->visits.items[*row - 1];
    total->calls += visits.calls;
    total->summarised += visits.summarised;
    total->duration += visits.duration;
}

void nt_totals_free(struct nt_totals *totals)
{
    nt_map_free(&totals->usages);
    nt_map_free(&totals->visits);
}
