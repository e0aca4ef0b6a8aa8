#include "query/measure.h"

enum nt_locality nt_locality_of(const struct nt_machine *machine, const struct nt_traits *traits)
{
    const enum nt_locality by_nodes = nt_machine_locality(machine, traits->cpu, traits->node);
    if (by_nodes != NT_LOCALITY_UNKNOWN)
        return by_nodes;
    /* A cache, near or far, tells nothing about where the page lies. */
    if (traits->level == NT_LEVEL_LOCAL_DRAM)
        return NT_LOCALITY_LOCAL;
    const bool memory = traits->level == NT_LEVEL_REMOTE_DRAM || traits->level == NT_LEVEL_CXL ||
                        traits->level == NT_LEVEL_PERSISTENT;
    return memory && (traits->flags & NT_ACCESS_REMOTE) ? NT_LOCALITY_REMOTE : NT_LOCALITY_UNKNOWN;
}

void nt_measure_add(struct nt_measure *measure, const struct nt_batch *batch, const struct nt_route *route)
{
    const struct nt_traits *traits = &batch->traits;
    measure->samples += batch->samples;
    measure->weight += batch->weight;
    measure->mpi += nt_role_is_mpi(traits->role) ? batch->weight : 0;
    measure->openmp_wait += nt_role_is_openmp_wait(traits->role) ? batch->weight : 0;
    nt_latency_add(&measure->latency, batch);
    if (!(traits->flags & NT_ACCESS_ADDRESSED))
        return;
    measure->addressed += batch->samples;
    measure->addressed_weight += batch->weight;
    measure->locality[route->locality] += batch->weight;
    measure->other_socket += route->leaves_package ? batch->weight : 0;
    measure->stores += traits->flags & NT_ACCESS_STORE ? batch->weight : 0;
    measure->modified += traits->flags & NT_ACCESS_MODIFIED ? batch->weight : 0;
    measure->tlb_misses += traits->flags & NT_ACCESS_TLB_MISS ? batch->weight : 0;
    if (traits->level != NT_LEVEL_UNKNOWN && traits->level < NT_LEVEL_COUNT && batch->weight > 0)
        nt_histogram_add(&measure->levels, traits->level, batch->weight);
    measure->moved += traits->flags & NT_ACCESS_PAGE_MOVED ? batch->samples : 0;
    if (traits->node != NT_NO_NODE)
        nt_histogram_add(&measure->nodes, traits->node, batch->samples);
    nt_histogram_add(&measure->memory, route->memory, batch->weight);
}

void nt_measure_free(struct nt_measure *measure)
{
    nt_histogram_free(&measure->nodes);
    nt_histogram_free(&measure->memory);
    nt_histogram_free(&measure->levels);
    nt_latency_free(&measure->latency);
}

double nt_measure_locality(const struct nt_measure *measure, enum nt_locality locality)
{
    return nt_fraction(measure->locality[locality], measure->addressed_weight);
}
