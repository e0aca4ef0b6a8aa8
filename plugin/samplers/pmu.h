/** What sysfs says of a PMU: its events, where their terms go in an attribute, and its CPUs. */
#ifndef NT_SAMPLERS_PMU_H
#define NT_SAMPLERS_PMU_H

#include "base/error.h"
#include "base/vec.h"

#include <linux/perf_event.h>
#include <stdint.h>

#define NT_PMU_ROOT "/sys/bus/event_source/devices"

struct nt_pmu {
    char directory[256];
    uint32_t type;
};

typedef NT_VEC(uint32_t) nt_numbers;

/** False if there is no PMU of that @p name below @p root. */
bool nt_pmu_find(const char *root, const char *name, struct nt_pmu *pmu);

/** Appends each N for which the PMU `PREFIX_N` exists, in rising order. False when memory runs out. */
bool nt_pmu_list(const char *root, const char *prefix, nt_numbers *numbers);

/** Whether it has a file such as "events/mem-loads", and with the text @p wanted unless that is NULL. */
bool nt_pmu_has(const struct nt_pmu *pmu, const char *file, const char *wanted);

/** Appends the CPUs in its @p file, "cpus" or "cpumask". False if they cannot be read. */
bool nt_pmu_cpus(const struct nt_pmu *pmu, const char *file, nt_numbers *cpus);

/**
 * Sets the type of @p attr, and applies a list such as "mem-loads,ldlat=30" from left to right. A bare word
 * is one of the PMU's events, or else a term with the value 1.
 */
bool nt_pmu_encode(const struct nt_pmu *pmu, const char *terms, struct perf_event_attr *attr,
                   struct nt_error *error);

/** Its events have no names in sysfs. */
bool nt_pmu_is_knights_landing(void);

/** For the few things that no PMU tells. Zeros if unknown. */
struct nt_processor {
    unsigned family;
    unsigned model;
};

struct nt_processor nt_processor_identify(void);

#endif
