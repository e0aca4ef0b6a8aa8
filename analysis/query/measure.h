/** What a set of samples adds up to. A zeroed measure is empty. */
#ifndef NT_QUERY_MEASURE_H
#define NT_QUERY_MEASURE_H

#include "machine/machine.h"
#include "query/latency.h"

/** The way from a sample's CPU to its page. */
struct nt_route {
    enum nt_locality locality;
    bool leaves_package;
    uint32_t memory; /**< The kind of the page's memory, as an id in nt_result.memory_kinds. */
};

struct nt_measure {
    uint64_t samples;
    uint64_t weight;
    uint64_t mpi;         /**< Weight within MPI calls. */
    uint64_t openmp_wait; /**< Weight in barriers, in task waits, and idle. */
    struct nt_latency latency;
    /* The rest is of addressed samples. */
    uint64_t addressed;
    uint64_t addressed_weight;
    uint64_t locality[NT_LOCALITY_COUNT]; /**< Weight. */
    uint64_t other_socket;                /**< Weight. */
    uint64_t stores;                      /**< Weight. */
    uint64_t modified;                    /**< Weight whose line another core had written. */
    uint64_t tlb_misses;                  /**< Weight. */
    uint64_t moved;                       /**< Samples that found their page on a new node. */
    struct nt_histogram nodes;            /**< Samples by the page's node, where that is known. */
    struct nt_histogram memory;           /**< Weight by nt_route.memory. */
    struct nt_histogram levels;           /**< Weight by enum nt_level, where that is known. */
};

/** By the nodes of the CPU and the page; for want of those, by what the hardware said of the memory. */
enum nt_locality nt_locality_of(const struct nt_machine *machine, const struct nt_traits *traits);

void nt_measure_add(struct nt_measure *measure, const struct nt_batch *batch, const struct nt_route *route);
void nt_measure_free(struct nt_measure *measure);

/** The part of the addressed weight. */
double nt_measure_locality(const struct nt_measure *measure, enum nt_locality locality);

/** The weight that is the program's own work: neither within MPI nor waiting in OpenMP. */
static inline uint64_t nt_measure_work(const struct nt_measure *measure)
{
    return measure->weight - measure->mpi - measure->openmp_wait;
}

#endif
