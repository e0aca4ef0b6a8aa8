/** What is known of each object besides its samples: its size, its life, and what placed its pages. */
#ifndef NT_QUERY_OBJECTS_H
#define NT_QUERY_OBJECTS_H

#include "archive/reader.h"
#include "query/histogram.h"
#include "query/labels.h"

enum nt_placement {
    NT_PLACEMENT_UNKNOWN,
    NT_PLACEMENT_FIRST_TOUCH,
    NT_PLACEMENT_INHERITED /**< Its blocks got pages that earlier blocks had placed. */
};

/** First touches. The amounts are bytes of pages. */
struct nt_touches {
    struct nt_histogram lines;      /**< By nt_label_touch_line(). */
    struct nt_histogram threads;    /**< By the thread's index, over all ranks. */
    struct nt_histogram nodes;      /**< Where known. */
    struct nt_histogram page_sizes; /**< Where known. */
    uint64_t faults;
    bool estimated;
};

struct nt_object_facts {
    uint32_t processes;    /**< That have the object. */
    uint64_t peak_bytes;   /**< In the process where it is largest. 0 if unknown. */
    uint64_t summed_bytes; /**< The peaks of all processes. */
    uint64_t total_bytes;  /**< Of all blocks of all processes. */
    uint64_t allocations;  /**< This and the rest are over all processes. */
    double lifetime;       /**< A block's mean, in nanoseconds; unreleased ones live until the end. */
    uint64_t probed;
    uint64_t recycled;
    bool estimated; /**< It has small blocks, of which only some were seen. */
    struct nt_touches touches;
    uint64_t refaults;
    enum nt_placement placement;
    uint32_t first_touch; /**< With NT_PLACEMENT_FIRST_TOUCH, the label of the line that placed most. */
    bool has_users_line;  /**< Otherwise that line is library code, whose caller is not known. */
};

/** A zeroed table is empty. */
struct nt_object_table {
    NT_VEC(struct nt_object_facts) facts;
    struct nt_map positions; /**< In `facts`, plus 1, by label. */
};

/** Whether most of its blocks came with their pages in memory, so that its @p touched bytes are few. */
static inline bool nt_object_inherits_pages(const struct nt_object_facts *facts, uint64_t touched,
                                            uint64_t bytes)
{
    return facts->recycled * 2 > facts->probed && touched < bytes / 2;
}

/** Whether @p touch placed a page for its block's user: no refault, and not the allocator's bookkeeping. */
bool nt_touch_is_first(const struct nt_sample *touch, uint64_t page_size);
/** The size of the page that @p touch brought in. */
uint64_t nt_touch_page_size(const struct nt_sample *touch, const struct nt_process *process);

void nt_object_table_add_touch(struct nt_object_table *table, struct nt_labels *labels, uint32_t thread,
                               const struct nt_sample *touch);
/** Adds what the catalog tells of the objects within @p processes (NULL for all). */
void nt_object_table_add_uses(struct nt_object_table *table, struct nt_labels *labels, const bool *processes);
/** After that and the last touch: judges each placement. */
void nt_object_table_finish(struct nt_object_table *table, const struct nt_labels *labels);
/** Never NULL. */
const struct nt_object_facts *nt_object_table_find(const struct nt_object_table *table, uint64_t label);
void nt_object_table_free(struct nt_object_table *table);

#endif
