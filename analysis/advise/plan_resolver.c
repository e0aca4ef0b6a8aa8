#include "advise/plan_resolver.h"

#include "advise/plan_match.h"
#include "advise/plan_nodes.h"
#include "machine/rehearsal.h"
#include "symbols/namer.h"
#include "symbols/symbols.h"
#include "symbols/system_code.h"

#include <string.h>

enum {
    SMALLEST_STATIC = 4096
};

typedef NT_VEC(struct nt_placed_static) placed_statics;

struct module_statics {
    bool listed;
    placed_statics statics; /* At the file's own addresses. */
};

struct nt_plan_resolver {
    const struct nt_plan *plan;
    struct nt_catalog catalog; /* Keeps modules and places, but only the latest stack. */
    struct nt_namer namer;
    NT_VEC(struct module_statics) by_module;
    struct nt_machine *host;
    struct nt_cpu_mask future_cpus; /* Of the process, as they were when its team was foreseen. */
    struct nt_cpu_mask *future_team;
    size_t future_size;
};

struct nt_plan_resolver *nt_plan_resolver_create(const struct nt_plan *plan)
{
    struct nt_plan_resolver *resolver = nt_alloc(1, sizeof *resolver);
    resolver->plan = plan;
    nt_catalog_init(&resolver->catalog);
    nt_namer_init(&resolver->namer, &resolver->catalog);
    NT_VEC_PUSH(&resolver->by_module);
    return resolver;
}

void nt_plan_resolver_destroy(struct nt_plan_resolver *resolver)
{
    NT_VEC_EACH (module, &resolver->by_module)
        NT_VEC_FREE(&module->statics);
    NT_VEC_FREE(&resolver->by_module);
    nt_namer_deinit(&resolver->namer);
    nt_catalog_deinit(&resolver->catalog);
    nt_machine_destroy(resolver->host);
    nt_free(resolver->future_team);
    nt_free(resolver);
}

static const struct nt_asked_module *modules_of(const struct nt_question *question)
{
    return (const struct nt_asked_module *)(question + 1);
}

static const struct nt_cpu_mask *threads_of(const struct nt_question *question)
{
    return (const struct nt_cpu_mask *)(modules_of(question) + question->module_count);
}

static uint32_t module_row(struct nt_plan_resolver *resolver, const struct nt_asked_module *asked)
{
    struct nt_catalog *catalog = &resolver->catalog;
    const struct nt_module module = {NT_MODULE_ELF, nt_catalog_intern(catalog, asked->path),
                                     nt_catalog_intern(catalog, asked->build_id), asked->file_size,
                                     asked->modified};
    NT_VEC_EACH (known, &catalog->modules)
        if (known->path == module.path && known->build_id == module.build_id &&
            known->modified == module.modified)
            return (uint32_t)(known - catalog->modules.items);
    NT_VEC_PUSH(&resolver->by_module);
    return nt_namer_add_module(&resolver->namer, &module);
}

/** Names the stack just as the merge would, so that a plan and a report agree. */
static void *answer_stack(struct nt_plan_resolver *resolver, const struct nt_question *question, size_t *size)
{
    struct nt_catalog *catalog = &resolver->catalog;
    catalog->frames.count = catalog->objects.count = 1;
    for (uint32_t depth = question->module_count; depth-- > 0;) {
        const struct nt_asked_module *asked = &modules_of(question)[depth];
        const struct nt_frame frame = {module_row(resolver, asked), asked->offset,
                                       .caller = (uint32_t)catalog->frames.count - 1};
        *NT_VEC_PUSH(&catalog->frames) = frame;
    }
    *NT_VEC_PUSH(&catalog->objects) =
        (struct nt_object){.kind = NT_OBJECT_HEAP, .frame = (uint32_t)catalog->frames.count - 1};
    nt_symbols_name_with(&resolver->namer);

    struct nt_labels labels;
    nt_labels_init(&labels, catalog, &(struct nt_wrapper_rules){0});
    const struct nt_plan_entry *entry = nt_plan_find_allocation(resolver->plan, &labels, 1);
    nt_labels_deinit(&labels);
    uint32_t *index = nt_alloc(1, sizeof *index);
    *index = entry ? (uint32_t)(entry - resolver->plan->entries.items) : 0;
    *size = entry ? sizeof *index : 0;
    return index;
}

static void list_statics(struct nt_plan_resolver *resolver, uint32_t module, placed_statics *statics)
{
    struct nt_data_symbols *symbols = nt_data_symbols_load(&resolver->catalog, module);
    const struct nt_data_symbol *symbol;
    for (size_t cursor = 0; (symbol = nt_data_symbols_next(symbols, SMALLEST_STATIC, &cursor));) {
        const struct nt_plan_entry *entry = nt_plan_find_static(resolver->plan, symbol->name);
        if (entry)
            *NT_VEC_PUSH(statics) = (struct nt_placed_static){
                symbol->value, symbol->size, (uint64_t)(entry - resolver->plan->entries.items)};
    }
    nt_data_symbols_destroy(symbols);
}

static void *answer_statics(struct nt_plan_resolver *resolver, const struct nt_question *question,
                            size_t *size)
{
    placed_statics found = {0};
    NT_VEC_RESERVE(&found, 1);
    for (uint32_t i = 0; i < question->module_count; i++) {
        const struct nt_asked_module *asked = &modules_of(question)[i];
        const uint32_t row = module_row(resolver, asked);
        struct module_statics *module = &resolver->by_module.items[row];
        if (!module->listed && !nt_is_system_library(asked->path))
            list_statics(resolver, row, &module->statics);
        module->listed = true;
        NT_VEC_EACH (known, &module->statics)
            *NT_VEC_PUSH(&found) =
                (struct nt_placed_static){asked->bias + known->address, known->size, known->entry};
    }
    *size = found.count * sizeof *found.items;
    return found.items;
}

/** Without an OpenMP runtime to ask, each CPU stands for a thread. */
static void foresee_team(struct nt_plan_resolver *resolver, const struct nt_question *question)
{
    const struct nt_cpu_mask *process = threads_of(question);
    if (resolver->future_team && memcmp(process, &resolver->future_cpus, sizeof *process) == 0)
        return;
    nt_free(resolver->future_team);
    resolver->future_team = NULL;
    resolver->future_cpus = *process;
    for (uint32_t i = 0; i < question->module_count && !resolver->future_team; i++)
        if (nt_is_openmp_runtime(modules_of(question)[i].path))
            resolver->future_team =
                nt_rehearse_team(modules_of(question)[i].path, process, &resolver->future_size);
    if (resolver->future_team)
        return;
    resolver->future_size = (size_t)CPU_COUNT_S(sizeof *process, process->sets);
    resolver->future_team = nt_alloc(resolver->future_size, sizeof *process);
    for (size_t i = 0; i < resolver->future_size; i++)
        resolver->future_team[i] = *process;
}

/** hwloc takes long on a large host, and is not needed to tell each CPU its own node. */
static bool needs_topology(const struct nt_question *question, const char *memory)
{
    for (size_t cpu = 0; cpu < NT_CPU_LIMIT; cpu++)
        if (question->cpu_nodes[cpu] != NT_NO_NODE &&
            !nt_node_set_has(&question->allowed, question->cpu_nodes[cpu]))
            return true;
    return memory || question->cpu_nodes[0] == NT_NO_NODE;
}

static void *answer_team(struct nt_plan_resolver *resolver, const struct nt_question *question, size_t *size)
{
    const char *memory = resolver->plan->entries.items[question->entry].policy.memory;
    if (!resolver->host && needs_topology(question, memory)) {
        char *xml = nt_machine_describe_host(NULL);
        resolver->host = xml ? nt_machine_create(xml, question->cpu_nodes, NT_CPU_LIMIT, NULL) : NULL;
        nt_free(xml);
    }
    struct nt_machine *plain =
        resolver->host ? NULL : nt_machine_create("", question->cpu_nodes, NT_CPU_LIMIT, NULL);
    if (!plain && !resolver->host)
        return NULL;
    const bool future = question->kind == NT_QUESTION_FUTURE_TEAM;
    if (future)
        foresee_team(resolver, question);
    struct nt_team_nodes *team =
        nt_plan_team_nodes(plain ? plain : resolver->host, &question->allowed, memory,
                           future ? resolver->future_team : threads_of(question),
                           future ? resolver->future_size : question->thread_count);
    nt_machine_destroy(plain);
    *size = sizeof *team + team->thread_count * sizeof *team->of_threads;
    return team;
}

void *nt_plan_resolver_answer(struct nt_plan_resolver *resolver, const struct nt_question *question,
                              size_t size, size_t *answer_size)
{
    if (size < sizeof *question || size != sizeof *question +
                                               question->module_count * sizeof(struct nt_asked_module) +
                                               question->thread_count * sizeof(struct nt_cpu_mask))
        return NULL;
    if (question->kind == NT_QUESTION_STACK)
        return answer_stack(resolver, question, answer_size);
    if (question->kind == NT_QUESTION_STATICS)
        return answer_statics(resolver, question, answer_size);
    const bool well_formed = question->thread_count > 0 && question->entry < resolver->plan->entries.count;
    return well_formed ? answer_team(resolver, question, answer_size) : NULL;
}
