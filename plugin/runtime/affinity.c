#include "runtime/affinity.h"

#include <sched.h>
#include <stdio.h>

enum {
    BYTES_PER_CPU_IN_LIST = 8
};

static void format_list(const cpu_set_t *set, size_t size, char *text)
{
    const char *separator = "";
    for (size_t cpu = 0; cpu < 8 * size; cpu++) {
        if (!CPU_ISSET_S(cpu, size, set))
            continue;
        const size_t first = cpu;
        while (CPU_ISSET_S(cpu + 1, size, set))
            cpu++;
        text += sprintf(text, first == cpu ? "%s%zu" : "%s%zu-%zu", separator, first, cpu);
        separator = ",";
    }
}

void nt_affinity_follow(struct nt_pipeline *pipeline)
{
    const size_t size = CPU_ALLOC_SIZE(NT_MAX(2 * pipeline->nodes.of_cpus.count, (size_t)CPU_SETSIZE));
    cpu_set_t *one = nt_alloc(size, 1), *all = nt_alloc(size, 1);
    char *text = nt_alloc(8 * size, BYTES_PER_CPU_IN_LIST);
    if (one && all && text) {
        NT_VEC_EACH (watched, &pipeline->watched) {
            if (!watched->has_slot || sched_getaffinity(watched->thread->identity.tid, size, one) != 0)
                continue;
            CPU_OR_S(size, all, all, one);
            format_list(one, size, text);
            nt_slots_set_affinity(&pipeline->slots, watched->slot, text);
        }
        sched_setaffinity(0, size, all);
    }
    nt_free(one);
    nt_free(all);
    nt_free(text);
}
