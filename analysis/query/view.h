/** The ways to divide samples into rows. */
#ifndef NT_QUERY_VIEW_H
#define NT_QUERY_VIEW_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/** The comments tell what a row's key is. */
enum nt_view {
    NT_VIEW_OBJECT,   /**< A label. */
    NT_VIEW_FUNCTION, /**< A label. */
    NT_VIEW_LINE,     /**< A label. */
    NT_VIEW_CALLERS,  /**< A label. */
    NT_VIEW_REGION,   /**< A label. */
    NT_VIEW_THREAD,   /**< A row of `threads`. */
    NT_VIEW_RANK,     /**< A row of `processes`. */
    NT_VIEW_CPU,      /**< See nt_cpu_key(). */
    NT_VIEW_NODE,     /**< The page's node, or NT_NO_NODE. */
    NT_VIEW_CPU_NODE, /**< The CPU's node, or NT_NO_NODE. */
    NT_VIEW_LEVEL,    /**< enum nt_level */
    NT_VIEW_OFFSET,   /**< Which of the equal parts of its block, from 0; or NT_NO_PART. */
    NT_VIEW_COUNT
};

#define NT_NO_PART UINT16_MAX

enum {
    NT_MOST_PARTS = 4096,
    NT_MOST_CROSSED_VIEWS = 4
};

/** One view, or several crossed: a row for each combination that occurs. */
struct nt_grouping {
    enum nt_view views[NT_MOST_CROSSED_VIEWS];
    size_t count;
};

const char *nt_view_name(enum nt_view view);
bool nt_view_has_labels(enum nt_view view);

/** Reads "object" or "object,line". */
bool nt_grouping_parse(const char *text, struct nt_grouping *grouping, struct nt_error *error);
bool nt_grouping_has(const struct nt_grouping *grouping, enum nt_view view);
/** Whether only samples with a data address have a row. */
bool nt_grouping_needs_address(const struct nt_grouping *grouping);

static inline uint64_t nt_cpu_key(uint32_t host, uint32_t cpu)
{
    return (uint64_t)host << 32 | cpu;
}

static inline uint32_t nt_cpu_key_host(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

static inline uint32_t nt_cpu_key_cpu(uint64_t key)
{
    return (uint32_t)key;
}

#endif
