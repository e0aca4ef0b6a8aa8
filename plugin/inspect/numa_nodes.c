/* CPUs' nodes come from sysfs, since libnuma would use the program's malloc and warn on its stderr. */
#include "inspect/numa_nodes.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <numaif.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NODE_DIRECTORY "/sys/devices/system/node"
enum {
    LONGEST_LIST = 1 << 20
};

static void assign_cpus(struct nt_numa_nodes *nodes, const char *list_path, uint16_t node)
{
    char *list = nt_file_read(list_path, LONGEST_LIST, NULL);
    unsigned long cpu, last;
    for (const char *text = list; nt_text_next_range(&text, &cpu, &last);) {
        while (nodes->of_cpus.count <= last && NT_VEC_APPEND(&nodes->of_cpus, NT_NO_NODE))
            continue;
        for (; cpu <= last && cpu < nodes->of_cpus.count; cpu++)
            nodes->of_cpus.items[cpu] = node;
    }
    nt_free(list);
}

static void read_nodes(struct nt_numa_nodes *nodes)
{
    char *online = nt_file_read(NODE_DIRECTORY "/online", LONGEST_LIST, NULL);
    unsigned long node, last, count = 0;
    for (const char *text = online; nt_text_next_range(&text, &node, &last);) {
        for (; node <= last && node < NT_NO_NODE; node++) {
            char path[64];
            snprintf(path, sizeof path, NODE_DIRECTORY "/node%lu/cpulist", node);
            assign_cpus(nodes, path, (uint16_t)node);
            nodes->only_node = count++ == 0 ? (uint16_t)node : NT_NO_NODE;
        }
    }
    nt_free(online);
}

bool nt_numa_nodes_init(struct nt_numa_nodes *nodes, struct nt_error *warning)
{
    *nodes = (struct nt_numa_nodes){.only_node = NT_NO_NODE};
    read_nodes(nodes);
    int node;
    void *page = &node;
    if (move_pages(0, 1, &page, NULL, &node, 0) == 0)
        return true;
    const int refusal = errno;
    /* A kernel without NUMA has the one node 0. */
    if (refusal == ENOSYS && access(NODE_DIRECTORY, F_OK) != 0) {
        assign_cpus(nodes, "/sys/devices/system/cpu/possible", 0);
        nodes->only_node = 0;
    }
    if (nodes->only_node != NT_NO_NODE)
        nodes->query = NT_QUERY_ONLY_NODE;
    else if (get_mempolicy(&node, NULL, 0, page, MPOL_F_NODE | MPOL_F_ADDR) == 0)
        nodes->query = NT_QUERY_MEMPOLICY;
    else
        nodes->query = NT_QUERY_NOTHING;
    return nodes->query != NT_QUERY_NOTHING ||
           nt_fail(
               warning,
               "the nodes of pages are unknown, since move_pages and get_mempolicy are refused (%s); in a "
               "container, add `--cap-add SYS_NICE`",
               strerror(refusal));
}

void nt_numa_nodes_deinit(struct nt_numa_nodes *nodes)
{
    NT_VEC_FREE(&nodes->of_cpus);
}

static int node_of_page(const struct nt_numa_nodes *nodes, void *page)
{
    /* get_mempolicy would fault in a page that is not there. */
    unsigned char resident;
    if (nodes->query == NT_QUERY_NOTHING || mincore(page, 1, &resident) != 0 || !(resident & 1))
        return -1;
    int node = nodes->only_node;
    if (nodes->query == NT_QUERY_MEMPOLICY &&
        get_mempolicy(&node, NULL, 0, page, MPOL_F_NODE | MPOL_F_ADDR) != 0)
        return -1;
    return node;
}

void nt_numa_nodes_of_pages(const struct nt_numa_nodes *nodes, void **pages, size_t count, int *found)
{
    if (count == 0 ||
        (nodes->query == NT_QUERY_MOVE_PAGES && move_pages(0, count, pages, NULL, found, 0) == 0))
        return;
    for (size_t i = 0; i < count; i++)
        found[i] = nodes->query == NT_QUERY_MOVE_PAGES ? -1 : node_of_page(nodes, pages[i]);
}
