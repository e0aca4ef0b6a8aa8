/**
 * A digest's copies of a journal's frames, or of its blocks. The recorder forgets those, and a run can make
 * new ones for ever; so now and then a sweep drops all that have not been used since the sweep before.
 */
#ifndef NT_RESOLVE_KEPT_DEFINITIONS_H
#define NT_RESOLVE_KEPT_DEFINITIONS_H

#include "resolve/recorder.h"

struct nt_kept_definition {
    union {
        struct nt_record_header header;
        struct nt_frame_record frame;
        struct nt_block_record block;
    };
    bool used;   /**< Since the last sweep. */
    bool pinned; /**< No sweep drops it. */
};

/** A zeroed set is empty. */
struct nt_kept_definitions {
    NT_VEC(struct nt_kept_definition) entries; /**< By rising id. */
    size_t added_since_sweep;
};

/** Copies a FRAME or BLOCK record, as used. False when memory runs out. */
bool nt_kept_definitions_add(struct nt_kept_definitions *kept, const struct nt_record_header *record);
/** NULL for 0, and for an id that was dropped. Valid until the set is next changed. */
struct nt_kept_definition *nt_kept_definitions_find(const struct nt_kept_definitions *kept, uint32_t id);

/* These two ignore an id that is not kept. A frame keeps its callers too. */
void nt_kept_definitions_use(struct nt_kept_definitions *kept, uint32_t id);
void nt_kept_definitions_pin(struct nt_kept_definitions *kept, uint32_t id);

/** Sweeps are so far apart that nothing is dropped which the recorder still remembers. */
static inline bool nt_kept_definitions_need_sweep(const struct nt_kept_definitions *kept)
{
    return kept->added_since_sweep >= NT_MOST_REMEMBERED_DEFINITIONS;
}

void nt_kept_definitions_sweep(struct nt_kept_definitions *kept);

#endif
