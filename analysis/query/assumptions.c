#include "query/assumptions.h"

#include "base/text.h"
#include "query/dataset.h"
#include "query/figures.h"
#include "query/page_map.h"

static char *describe_binding(const struct nt_scenario *scenario, const struct nt_seating *seating)
{
    char *text = NULL;
    if (seating->most_ranks > 1 || scenario->ranks_per_host)
        nt_text_append(&text, "a host has %s, %s, and ", nt_figure_things(seating->most_ranks, "rank").text,
                       scenario->cpus ? "in turn" : "on equal parts of its cores");
    if (scenario->cpus)
        nt_text_append(&text, "threads are pinned to the CPUs %s", scenario->cpus);
    else
        nt_text_append(&text, "threads are pinned, %s%s",
                       scenario->binding == NT_BINDING_CLOSE ? "to neighbouring cores" : "spread evenly",
                       seating->crowded ? ", several to a core" : "");
    return text;
}

static char *describe_pages(uint64_t page_size)
{
    return nt_text_format("pages %s and stay on the node of the thread that first touched them",
                          !page_size                  ? "have their recorded size"
                          : page_size == NT_HUGE_PAGE ? "are of 2 MiB"
                                                      : "are of 4 KiB");
}

static void add_limits_of_evidence(struct nt_assumptions *assumptions, const struct nt_catalog *catalog)
{
    bool ordered = true, estimated = false, lost = false, touched = false;
    for (uint32_t i = 0; i < catalog->processes.count; i++) {
        const struct nt_process *process = &catalog->processes.items[i];
        ordered &= nt_page_map_keeps_order(catalog, i);
        estimated |= nt_process_estimates_touches(catalog, i);
        lost |= process->tallies[NT_TALLY_LOST_FAULTS] > 0;
    }
    NT_VEC_EACH (thread, &catalog->threads)
        touched |= thread->touches > 0;
    const char *const limits[] = {
        !touched ? "few pages' nodes are known, if any, since the run recorded no first touches" : NULL,
        touched && estimated ? "the few first touches that the signal sampler saw speak for whole blocks"
                             : NULL,
        estimated ? "data whose first touch was missed is a thread's if only that one took enough page faults"
                  : NULL,
        lost ? "first touches that were lost resemble their neighbours" : NULL,
        !ordered ? "a block that is faulted in again and again is touched alike each time" : NULL,
    };
    for (size_t i = 0; i < NT_COUNT_OF(limits); i++)
        if (limits[i])
            *NT_VEC_PUSH(&assumptions->clauses) = nt_text_copy(limits[i]);
}

void nt_assumptions_init(struct nt_assumptions *assumptions, const struct nt_scenario *scenario,
                         const struct nt_catalog *catalog, const struct nt_machine *machine,
                         const struct nt_seating *seating)
{
    size_t nodes;
    nt_machine_nodes(machine, &nodes);
    *assumptions = (struct nt_assumptions){
        .scenario = *scenario,
        .machine = nt_text_format("%s and %s", nt_figure_things(nodes, "node").text,
                                  nt_figure_things(seating->core_count, "core").text),
    };
    *NT_VEC_PUSH(&assumptions->clauses) = describe_binding(scenario, seating);
    *NT_VEC_PUSH(&assumptions->clauses) = describe_pages(scenario->page_size);
    *NT_VEC_PUSH(&assumptions->clauses) = nt_text_copy("no memory policy applies and no node fills up");
    *NT_VEC_PUSH(&assumptions->clauses) =
        nt_text_copy("each thread does the recorded work in the recorded time");
    add_limits_of_evidence(assumptions, catalog);
}

void nt_assumptions_deinit(struct nt_assumptions *assumptions)
{
    NT_VEC_EACH (clause, &assumptions->clauses)
        nt_free(*clause);
    NT_VEC_FREE(&assumptions->clauses);
    nt_free(assumptions->machine);
}
