/** Where and how a recorded run is to be imagined, and what such a prediction takes for granted. */
#ifndef NT_QUERY_SCENARIO_H
#define NT_QUERY_SCENARIO_H

#include "base/page.h"
#include "base/vec.h"

#include <stdint.h>

/** A machine for a scenario: two sockets with a node each. */
#define NT_TWO_NODE_MACHINE "package:2 numa:1 core:32 pu:1"

#define NT_SMALL_PAGE ((uint64_t)NT_PAGE_SIZE)
#define NT_HUGE_PAGE ((uint64_t)NT_HUGE_PAGE_SIZE)

/** How a rank's threads take its cores. */
enum nt_binding {
    NT_BINDING_SPREAD,
    NT_BINDING_CLOSE
};

/** All but `machine` may be zero. */
struct nt_scenario {
    const char *machine; /**< As for nt_machine_load(). */
    enum nt_binding binding;
    uint32_t ranks_per_host; /**< 0: as recorded. */
    const char *cpus;        /**< As in "0,2,8-15": a CPU for each thread of a host. Overrides `binding`. */
    uint64_t page_size;      /**< NT_SMALL_PAGE, NT_HUGE_PAGE, or 0: as recorded. */
};

struct nt_assumptions {
    struct nt_scenario scenario;
    char *machine;          /**< In words: "2 nodes and 64 cores". */
    NT_VEC(char *) clauses; /**< Each without a capital or a full stop. */
};

static inline const char *nt_binding_name(enum nt_binding binding)
{
    return binding == NT_BINDING_CLOSE ? "close" : "spread";
}

/** As the option takes it. */
static inline const char *nt_page_size_name(uint64_t page_size)
{
    return !page_size ? "recorded" : page_size == NT_HUGE_PAGE ? "2M" : "4K";
}

#endif
