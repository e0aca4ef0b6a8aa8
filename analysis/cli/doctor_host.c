/* This host's NUMA nodes, and the kernel's settings that bear on a trace. */
#include "base/file.h"
#include "base/memory.h"
#include "cli/doctor.h"
#include "machine/machine.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    KIBIBYTE = 1024,
    LONGEST_SETTING = 256
};

static void print_cpu_ranges(FILE *out, const struct nt_machine *machine, uint16_t node)
{
    const char *before = "CPUs ";
    for (uint32_t cpu = 0; cpu < nt_machine_cpu_count(machine); cpu++) {
        if (nt_machine_cpu_node(machine, cpu) != node)
            continue;
        const uint32_t first = cpu;
        while (nt_machine_cpu_node(machine, cpu + 1) == node)
            cpu++;
        fprintf(out, "%s%u", before, first);
        if (cpu > first)
            fprintf(out, "-%u", cpu);
        before = ",";
    }
}

static void print_node(FILE *out, const struct nt_machine *machine, const struct nt_node *node)
{
    if (node->has_cpus)
        print_cpu_ranges(out, machine, node->number);
    else
        fputs("memory only", out);
    if (node->has_memory)
        fprintf(out, "; %.1f GiB, kind %s", (double)node->bytes / KIBIBYTE / KIBIBYTE / KIBIBYTE,
                node->memory);
    else
        fputs("; no memory", out);
    if (node->package >= 0)
        fprintf(out, "; package %d", node->package);
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    for (size_t i = 0; i < count && nt_machine_distance(machine, node->number, node->number); i++)
        fprintf(out, "%s %u", i ? "" : "; distances",
                nt_machine_distance(machine, node->number, nodes[i].number));
}

static void tell_of_node(struct nt_checkup *checkup, const struct nt_machine *machine,
                         const struct nt_node *node)
{
    char subject[sizeof "node 65535"], *text;
    snprintf(subject, sizeof subject, "node %u", node->number);
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    print_node(out, machine, node);
    fclose(out);
    nt_checkup_tell(checkup, NT_VERDICT_OK, subject, "%s", text);
    free(text);
}

void nt_check_topology(struct nt_checkup *checkup)
{
    struct nt_error error;
    char *xml = nt_machine_describe_host(&error);
    struct nt_machine *machine = xml ? nt_machine_create(xml, NULL, 0, &error) : NULL;
    nt_free(xml);
    if (!machine) {
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "hwloc", "%s", error.message);
        return;
    }
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    for (size_t i = 0; i < count; i++)
        tell_of_node(checkup, machine, &nodes[i]);
    if (count == 1)
        nt_checkup_tell(
            checkup, NT_VERDICT_NOTE, "one node",
            "every access is local here; a trace still shows which data takes the time, and which "
            "thread first touched it");
    nt_machine_destroy(machine);
}

/** The first line of a file of /proc or /sys; empty if this kernel does not have it. */
static const char *read_setting(const char *path, char out[LONGEST_SETTING])
{
    char *text = nt_file_read(path, LONGEST_SETTING, NULL);
    snprintf(out, LONGEST_SETTING, "%.*s", text ? (int)strcspn(text, "\n") : 0, text ? text : "");
    nt_free(text);
    return out;
}

static void check_page_query(struct nt_checkup *checkup)
{
    int node = -1;
    void *page = &node;
    if (syscall(SYS_move_pages, 0, 1UL, &page, NULL, &node, 0) == 0) {
        nt_checkup_tell(checkup, NT_VERDICT_OK, "move_pages", "tells each page's node");
        return;
    }
    const int failure = errno;
    const bool kernel_has_numa = access("/sys/devices/system/node", F_OK) == 0;
    nt_checkup_tell(checkup, NT_VERDICT_NOTE, "move_pages",
                    "refused (%s), so nodes are found in other ways or reported as unknown; %s",
                    strerror(failure),
                    failure == ENOSYS && !kernel_has_numa
                        ? "this kernel was built without CONFIG_NUMA"
                        : "a seccomp filter does this, as in containers: allow move_pages in its profile");
}

static void check_locked_memory(struct nt_checkup *checkup)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY) {
        nt_checkup_tell(checkup, NT_VERDICT_OK, "locked memory", "unlimited");
        return;
    }
    char per_cpu[LONGEST_SETTING];
    read_setting("/proc/sys/kernel/perf_event_mlock_kb", per_cpu);
    nt_checkup_tell(checkup, limit.rlim_cur < (rlim_t)KIBIBYTE * KIBIBYTE ? NT_VERDICT_NOTE : NT_VERDICT_OK,
                    "locked memory",
                    "%lu KiB for each process, and for perf %s KiB for each user and CPU; if that runs out, "
                    "buffers shrink, and `ulimit -l` gives more",
                    limit.rlim_cur / KIBIBYTE, *per_cpu ? per_cpu : "0");
}

static void check_balancing(struct nt_checkup *checkup)
{
    char mode[LONGEST_SETTING];
    if (!*read_setting("/proc/sys/kernel/numa_balancing", mode) || strcmp(mode, "0") == 0)
        nt_checkup_tell(checkup, NT_VERDICT_OK, "NUMA balancing", "off: pages stay where they were placed");
    else
        nt_checkup_tell(
            checkup, NT_VERDICT_NOTE, "NUMA balancing",
            "on: the kernel moves pages while the program runs, so placement varies between runs; "
            "root turns it off with `sysctl kernel.numa_balancing=0`");
}

static void check_huge_pages(struct nt_checkup *checkup)
{
    char modes[LONGEST_SETTING];
    read_setting("/sys/kernel/mm/transparent_hugepage/enabled", modes);
    if (strstr(modes, "[always]"))
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "huge pages",
                        "transparent, always: one first touch places a whole huge page");
    else if (strstr(modes, "[madvise]"))
        nt_checkup_tell(checkup, NT_VERDICT_OK, "huge pages", "transparent, only where a program asks");
    else
        nt_checkup_tell(checkup, NT_VERDICT_OK, "huge pages", "no transparent ones");
}

void nt_check_kernel(struct nt_checkup *checkup)
{
    struct utsname system;
    char paranoid[LONGEST_SETTING];
    uname(&system);
    read_setting("/proc/sys/kernel/perf_event_paranoid", paranoid);
    nt_checkup_tell(checkup, NT_VERDICT_OK, system.sysname, "%s; %s%s", system.release,
                    *paranoid ? "perf_event_paranoid is " : "no perf events", paranoid);
    check_page_query(checkup);
    check_locked_memory(checkup);
    check_balancing(checkup);
    check_huge_pages(checkup);
}
