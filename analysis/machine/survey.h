/** What hwloc tells of a machine, as plain data. machine.c draws the conclusions. */
#ifndef NT_MACHINE_SURVEY_H
#define NT_MACHINE_SURVEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum nt_memory_kind {
    NT_MEMORY_UNTOLD,
    NT_MEMORY_DRAM,
    NT_MEMORY_HBM,
    NT_MEMORY_NVM,
    NT_MEMORY_CXL,
    NT_MEMORY_GPU,
    NT_MEMORY_SPECIFIC_PURPOSE,
};

struct nt_surveyed_node {
    uint16_t number;
    uint16_t kind;      /**< enum nt_memory_kind */
    uint32_t cpu_count; /**< Of the CPUs that it is attached to. */
    uint64_t bytes;
    uint64_t bandwidth; /**< From its best initiator, as the firmware gives it; 0 if unknown. */
};

/** One block, with the tables that the functions below give behind `nodes`. */
struct nt_survey {
    size_t node_count;
    size_t cpu_count; /**< The highest CPU number, plus one. */
    struct nt_surveyed_node nodes[];
};

enum nt_survey_source {
    NT_SURVEY_XML_TEXT,
    NT_SURVEY_XML_FILE,
    NT_SURVEY_SYNTHETIC,
};

/** To release with nt_free(). NULL if hwloc does not accept @p text. */
struct nt_survey *nt_survey_take(enum nt_survey_source source, const char *text);

/** By CPU number; -1 if unknown. */
static inline int32_t *nt_survey_packages(const struct nt_survey *survey)
{
    return (int32_t *)&survey->nodes[survey->node_count];
}

/** By CPU number, its core's place in the topology's order, from 0; -1 if there is no such CPU. */
static inline int32_t *nt_survey_cores(const struct nt_survey *survey)
{
    return nt_survey_packages(survey) + survey->cpu_count;
}

/** From the node of index @p from to each node, by index; 0 if unknown. */
static inline uint32_t *nt_survey_distances(const struct nt_survey *survey, size_t from)
{
    return (uint32_t *)(nt_survey_cores(survey) + survey->cpu_count) + from * survey->node_count;
}

/** By CPU number, whether the node of index @p node is attached. hwloc says so of memory-only nodes too. */
static inline bool *nt_survey_attached(const struct nt_survey *survey, size_t node)
{
    return (bool *)nt_survey_distances(survey, survey->node_count) + node * survey->cpu_count;
}

#endif
