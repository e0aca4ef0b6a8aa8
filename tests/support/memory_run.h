/** A run made up in memory, for tests of queries and reports. */
#ifndef NT_SUPPORT_MEMORY_RUN_H
#define NT_SUPPORT_MEMORY_RUN_H

#include "render/report.h"

#include <jansson.h>

enum {
    NT_RUN_START = 5000,
    NT_MILLISECOND = 1000000
};

struct nt_thread_sample {
    uint32_t thread;
    struct nt_sample sample;
};

struct nt_memory_run {
    struct nt_catalog catalog;
    NT_VEC(struct nt_thread_sample) samples;
    uint32_t damaged_thread; /**< Plus 1. */
    struct nt_query query;   /**< Its filter, rules and parts apply to the reports. */
    struct nt_error error;   /**< Of the last query. */
    const char *patterns[NT_VIEW_COUNT];
    char *output;
    json_t *parsed;
};

/**
 * A complete run of 10 s, with two threads in each of @p ranks. Its host has two packages: CPUs 0 and 1 with
 * DRAM node 0 and memory-only node 1, and CPUs 2 and 3 with nodes 2 and 3. Module 1 is the program, "app".
 */
void nt_memory_run_init(struct nt_memory_run *run, uint32_t ranks);
void nt_memory_run_deinit(struct nt_memory_run *run);

/**
 * A frame for the stack that @p steps describes, innermost first. A step is "FUNCTION FILE LINE MARKS...",
 * with "-" for an unknown name. The marks: `system`, `wrapper`, `inlined` (into the next step), `=VARIABLE`.
 * Each frame has a new offset.
 */
uint32_t nt_memory_run_stack(struct nt_memory_run *run, const char *const *steps, size_t count);
#define NT_STACK(run, ...) \
    nt_memory_run_stack(run, (const char *[]){__VA_ARGS__}, NT_COUNT_OF(((const char *[]){__VA_ARGS__})))

/** A heap object, allocated once in each rank. */
uint32_t nt_memory_run_heap(struct nt_memory_run *run, uint32_t frame, uint64_t bytes);
uint32_t nt_memory_run_named_object(struct nt_memory_run *run, enum nt_object_kind kind, const char *name);
/** A context for a new region, whose construct is the place of @p frame. */
uint32_t nt_memory_run_region(struct nt_memory_run *run, uint32_t parent, enum nt_role role, const char *name,
                              uint32_t frame);

/** Adds a sample @p times. It is addressed if it has an address or an object, and weighs 1 unless told. */
void nt_memory_run_add(struct nt_memory_run *run, uint32_t thread, size_t times, struct nt_sample sample);
#define NT_ADD(run, thread, times, ...) nt_memory_run_add(run, thread, times, (struct nt_sample){__VA_ARGS__})

/** For nt_dataset_deinit(). */
void nt_memory_run_dataset(struct nt_memory_run *run, struct nt_dataset *dataset);

/** Sets one pattern of the filter; NULL removes it. @p pattern must outlive the queries. */
void nt_memory_run_filter(struct nt_memory_run *run, enum nt_view view, const char *pattern);

/* Reports by @p views, or the summary if that is NULL. NULL if the query fails. Valid until the next one. */
json_t *nt_memory_run_json(struct nt_memory_run *run, const char *views);
const char *nt_memory_run_csv(struct nt_memory_run *run, const char *views);
const char *nt_memory_run_text(struct nt_memory_run *run, const char *views, size_t width, size_t top);

/** Checks the values at a dotted @p path in each row, as compact JSON with ' for ", divided by spaces. */
void nt_check_rows(const json_t *report, const char *path, const char *expected, int line);
/** As nt_check_rows(), for the one value at @p path in the report. */
void nt_check_value(const json_t *report, const char *path, const char *expected, int line);
void nt_check_contains(const char *text, const char *part, int line);
#define NT_CHECK_ROWS(report, path, expected) nt_check_rows(report, path, expected, __LINE__)
#define NT_CHECK_VALUE(report, path, expected) nt_check_value(report, path, expected, __LINE__)
#define NT_CHECK_CONTAINS(text, part) nt_check_contains(text, part, __LINE__)

#endif
