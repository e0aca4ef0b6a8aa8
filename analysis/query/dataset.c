#include "query/dataset.h"

#include "query/refaults.h"

#include <string.h>

void nt_dataset_init(struct nt_dataset *dataset, const struct nt_catalog *catalog,
                     struct nt_sample_source source)
{
    *dataset = (struct nt_dataset){.catalog = catalog, .source = source};
    dataset->own_state = nt_refaults_mark(&dataset->source, catalog);
    struct nt_interner descriptions = {0};
    NT_VEC_EACH (host, &catalog->hosts) {
        const nt_string description[] = {host->topology, host->cpu_nodes};
        bool added;
        const uint32_t id = nt_interner_add(&descriptions, description, sizeof description, &added);
        if (added)
            *NT_VEC_PUSH(&dataset->machines) = nt_catalog_machine(catalog, host);
        *NT_VEC_PUSH(&dataset->host_machines) = dataset->machines.items[id - 1];
    }
    nt_interner_free(&descriptions);
}

void nt_dataset_deinit(struct nt_dataset *dataset)
{
    NT_VEC_EACH (machine, &dataset->machines)
        nt_machine_destroy(*machine);
    nt_free(dataset->own_state);
    NT_VEC_FREE(&dataset->machines);
    NT_VEC_FREE(&dataset->host_machines);
}

const struct nt_node *nt_dataset_node(const struct nt_dataset *dataset, uint64_t number)
{
    const struct nt_node *first = NULL;
    NT_VEC_EACH (machine, &dataset->machines) {
        const struct nt_node *node = nt_machine_find_node(*machine, (uint16_t)number);
        if (first && node && strcmp(first->memory, node->memory) != 0)
            return NULL;
        first = first ? first : node;
    }
    return first;
}

bool nt_process_estimates_touches(const struct nt_catalog *catalog, uint32_t process)
{
    return strcmp(nt_catalog_text(catalog, catalog->processes.items[process].sampler), "signal") == 0;
}

bool nt_context_is_parallel(const struct nt_catalog *catalog, uint32_t context)
{
    for (; context; context = catalog->contexts.items[context].parent)
        if (nt_role_is_openmp(catalog->regions.items[catalog->contexts.items[context].region].role))
            return true;
    return false;
}
