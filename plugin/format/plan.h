/** A placement plan: which data goes to which memory. docs/placement.md describes its text. */
#ifndef NT_FORMAT_PLAN_H
#define NT_FORMAT_PLAN_H

#include "base/error.h"
#include "base/interner.h"
#include "format/node_set.h"

#define NT_PLAN_HEADING "numatrace plan 1"
/** The kind of memory that stands for any node without CPUs, whatever the firmware calls it. */
#define NT_MEMORY_WITHOUT_CPUS "CPU-less"

enum {
    NT_LARGEST_PLAN = 1 << 20,
    NT_LONGEST_PLAN_LINE = 4000,
    NT_MOST_PLAN_ENTRIES = 1000,
    NT_MOST_PLAN_PLACES = 9, /**< A site and eight callers. */
};

enum nt_policy_kind {
    NT_POLICY_BLOCK,      /**< An equal share for each thread, in their order, on that thread's node. */
    NT_POLICY_INTERLEAVE, /**< Over `nodes`; if that is empty, over the nodes of the threads. */
    NT_POLICY_NODE,       /**< On the one node in `nodes`. */
    NT_POLICY_MEMORY,     /**< As BLOCK, on each thread's nearest node of the kind `memory`. */
};

struct nt_policy {
    enum nt_policy_kind kind;
    struct nt_node_set nodes;
    const char *memory; /**< As nt_plan_memory_kind() gives it. */
};

enum nt_plan_place_kind {
    NT_PLAN_LINE,     /**< `name` is a file, and `number` a line. */
    NT_PLAN_ADDRESS,  /**< `name` is a module, and `number` an offset. */
    NT_PLAN_FUNCTION, /**< `name` */
};

struct nt_plan_place {
    enum nt_plan_place_kind kind;
    const char *name;
    uint64_t number;
};

/** The data that an entry is about: a static, or the blocks of an allocation site. */
struct nt_plan_target {
    const char *symbol;   /**< Of a static; NULL for a site. */
    const char *variable; /**< Or NULL. */
    size_t place_count;
    struct nt_plan_place places[NT_MOST_PLAN_PLACES]; /**< The site, then some of its callers, outwards. */
};

struct nt_plan_entry {
    uint32_t line;
    struct nt_plan_target target;
    struct nt_policy policy;
};

/** A zeroed plan is empty. Release it with nt_plan_free(), even after a failure. */
struct nt_plan {
    char *text;       /**< As it was read. */
    bool has_heading; /**< Even of a version that is not understood. */
    NT_VEC(struct nt_plan_entry) entries;
    struct nt_interner names;
};

/** Fills an empty @p plan. The error names the line, but not the file. */
bool nt_plan_parse(struct nt_plan *plan, const char *text, size_t size, struct nt_error *error);
bool nt_plan_load(struct nt_plan *plan, const char *path, struct nt_error *error);
void nt_plan_free(struct nt_plan *plan);

/** The static spelling of the kind of memory that @p name gives in any letter case; NULL if it is none. */
const char *nt_plan_memory_kind(const char *name);

/* These append to @p *text, as nt_text_append() does, in the form that the parser reads. */
void nt_plan_append_target(char **text, const struct nt_plan_target *target);
void nt_plan_append_policy(char **text, const struct nt_policy *policy);

#endif
