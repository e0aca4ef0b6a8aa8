/** A host's topology, reduced to what the analysis asks of it. CPUs and nodes go by the kernel's numbers. */
#ifndef NT_MACHINE_MACHINE_H
#define NT_MACHINE_MACHINE_H

#include "base/error.h"
#include "base/vocabulary.h"

#include <stddef.h>

enum nt_locality {
    NT_LOCALITY_LOCAL,  /**< The CPU's own node; for a CPU without memory, its nearest. */
    NT_LOCALITY_NEAR,   /**< A memory-only node attached to the CPU. */
    NT_LOCALITY_REMOTE, /**< Any other node. */
    NT_LOCALITY_UNKNOWN,
    NT_LOCALITY_COUNT
};

struct nt_node {
    uint16_t number;
    bool has_cpus;      /**< False for a memory-only node. */
    bool has_memory;    /**< False for a node of CPUs alone. */
    const char *memory; /**< Its kind, such as "DRAM", "HBM", "NVM", "CXL" or "GPU"; "unknown" if not told. */
    uint64_t bytes;
    int package; /**< -1 if it belongs to none, or to several. */
};

struct nt_machine;

/** This host's topology as hwloc XML, for nt_free(); NULL on failure. It never changes any binding. */
char *nt_machine_describe_host(struct nt_error *error);

/**
 * From hwloc XML. @p cpu_nodes, which may be empty, holds the kernel's node (or NT_NO_NODE) of each CPU
 * number: hwloc does not tell that for certain. With an empty @p xml the machine is built from @p cpu_nodes
 * alone. NULL on failure.
 */
struct nt_machine *nt_machine_create(const char *xml, const uint16_t *cpu_nodes, size_t cpu_count,
                                     struct nt_error *error);

/** From what a user names: an hwloc XML file or a synthetic string. NULL on failure. */
struct nt_machine *nt_machine_load(const char *description, struct nt_error *error);

void nt_machine_destroy(struct nt_machine *machine); /**< Accepts NULL. */

/** The nodes, by rising number. */
const struct nt_node *nt_machine_nodes(const struct nt_machine *machine, size_t *count);

/** The highest CPU number, plus one. */
size_t nt_machine_cpu_count(const struct nt_machine *machine);

/* These take constant time, accept any numbers, and may be called from several threads. */

const struct nt_node *nt_machine_find_node(const struct nt_machine *machine, uint16_t node); /**< Or NULL. */
uint16_t nt_machine_cpu_node(const struct nt_machine *machine, uint32_t cpu); /**< Or NT_NO_NODE. */
/** Where a first touch by @p cpu puts a page; or NT_NO_NODE. */
uint16_t nt_machine_local_node(const struct nt_machine *machine, uint32_t cpu);
/** Cores count from 0 without gaps, and neighbours in the topology are neighbours here. -1 if unknown. */
int nt_machine_cpu_core(const struct nt_machine *machine, uint32_t cpu);
enum nt_locality nt_machine_locality(const struct nt_machine *machine, uint32_t cpu, uint16_t node);
/** Whether an access from @p cpu to @p node is known to leave the CPU's package. */
bool nt_machine_leaves_package(const struct nt_machine *machine, uint32_t cpu, uint16_t node);
/** As the firmware gives it, 10 being local; 0 if unknown. */
unsigned nt_machine_distance(const struct nt_machine *machine, uint16_t from, uint16_t to);

#endif
