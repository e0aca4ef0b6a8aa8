/* The node that each thread's share gets. */
#include "advise/plan_nodes.h"
#include "base/text.h"
#include "format/plan.h"
#include "support/unit.h"

#include <string.h>

/* CPUs 0-1 have node 0 and the memory-only node 1; CPUs 2-3 have nodes 2 and 3. */
#define MACHINE "package:2 [numa] [numa] core:2 pu:1"

/** @p threads has a hexadecimal digit for each thread, its mask of CPUs; @p expected a node for each. */
static void check_nodes(const char *allowed_list, const char *memory, const char *threads,
                        const char *expected, bool unbound)
{
    struct nt_machine *machine = nt_machine_load(MACHINE, NULL);
    struct nt_node_set allowed = {0};
    NT_REQUIRE(machine && nt_node_set_parse(&allowed, allowed_list));
    struct nt_cpu_mask *masks = nt_alloc(strlen(threads), sizeof *masks);
    for (size_t i = 0; threads[i]; i++)
        for (unsigned long cpu = 0; cpu < 4; cpu++)
            if (strtoul((char[]){threads[i], '\0'}, NULL, 16) >> cpu & 1)
                CPU_SET(cpu, masks[i].sets);
    struct nt_team_nodes *team = nt_plan_team_nodes(machine, &allowed, memory, masks, strlen(threads));
    char *found = nt_text_copy("");
    for (size_t i = 0; i < team->thread_count; i++)
        nt_text_append(&found, "%u", team->of_threads[i]);
    CU_ASSERT_STRING_EQUAL(found, expected);
    CU_ASSERT_EQUAL(team->unbound, unbound);
    nt_free(found);
    nt_free(team);
    nt_free(masks);
    nt_machine_destroy(machine);
}

static void bound_threads_get_their_own_nodes(void)
{
    check_nodes("0-3", NULL, "1248", "0022", false);
    check_nodes("0-3", NULL, "4182", "2020", false);
    check_nodes("0-3", NULL, "333c", "0002", false);
}

static void unbound_threads_divide_the_nodes_in_order(void)
{
    check_nodes("0-3", NULL, "ffff", "0022", true);
    check_nodes("0-3", NULL, "fff", "002", true);
    check_nodes("0-3", NULL, "f", "0", true);
}

static void a_kind_of_memory_is_taken_near_each_thread(void)
{
    check_nodes("0-3", NT_MEMORY_WITHOUT_CPUS, "1248", "1133", false);
    check_nodes("0-3", "DRAM", "18", "02", false);
    check_nodes("0-3", "CXL", "18", "", false);
}

static void only_allowed_nodes_are_taken_and_special_memory_last(void)
{
    check_nodes("1-3", NULL, "18", "22", false);
    check_nodes("1,3", NULL, "18", "13", false);
    check_nodes("0-2", NT_MEMORY_WITHOUT_CPUS, "18", "11", false);
}

NT_TEST_MAIN(NT_TEST(bound_threads_get_their_own_nodes), NT_TEST(unbound_threads_divide_the_nodes_in_order),
             NT_TEST(a_kind_of_memory_is_taken_near_each_thread),
             NT_TEST(only_allowed_nodes_are_taken_and_special_memory_last))
