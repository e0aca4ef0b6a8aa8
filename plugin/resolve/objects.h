/**
 * Which object lies at an address now. Allocations and releases must be given in time order with the
 * look-ups, since addresses are reused. An object enters the journal only when a sample first leads to it.
 */
#ifndef NT_RESOLVE_OBJECTS_H
#define NT_RESOLVE_OBJECTS_H

#include "resolve/mappings.h"

enum {
    NT_DEEPEST_ALLOCATION_STACK = 20,
    NT_SMALL_BLOCK = 4096, /**< Blocks below this size may be known by their page alone. */
};

/** A handle of an object. 0 is none. */
typedef uint32_t nt_object;

struct nt_allocation {
    uint64_t time;
    uint64_t address;
    uint64_t size;
    nt_object object;
    /** If not 0, the block is a sample of small ones that stands for this many bytes, and its release will
     * not be told. Its pages are then taken to belong to the object, wherever no exact block lies. */
    uint64_t stands_for;
    bool probed;
    bool recycled;
};

/** What an address leads to. */
struct nt_finding {
    nt_object object;
    uint32_t block; /**< The journal's id; 0 if unknown. */
    uint64_t born;  /**< Tells apart the allocations that share a block. */
    bool inferred;
};

/** A zeroed set, given its recorder, is empty. */
struct nt_objects {
    struct nt_recorder *recorder;
    struct nt_interner keys;
    NT_VEC(struct nt_object_state) states; /**< Handle n is item n - 1. */
    struct nt_ranges blocks;
    struct nt_ranges names; /**< What the program has named. They lie over the blocks and all else. */
    size_t namings;         /**< In the journal. */
    size_t small_blocks;
    struct nt_map page_owners; /**< From a run of pages to an array of their objects. */
};

void nt_objects_free(struct nt_objects *objects);

nt_object nt_objects_of_heap(struct nt_objects *objects, enum nt_allocator allocator, const nt_code *stack,
                             size_t depth);
nt_object nt_objects_of_stack(struct nt_objects *objects, uint32_t slot);
nt_object nt_objects_of_mapping(struct nt_objects *objects, const char *name);
/** All data of @p kind in the module of the journal's id @p module. */
nt_object nt_objects_of_module(struct nt_objects *objects, enum nt_object_kind kind, uint32_t module);

/** The block takes the place of whatever lay at its addresses. */
void nt_objects_allocate(struct nt_objects *objects, const struct nt_allocation *allocation);

/** Releases @p size bytes, or with 0 the block that starts at @p address. */
void nt_objects_release(struct nt_objects *objects, uint64_t time, uint64_t address, uint64_t size);

/** Bytes that the program gives a name. */
struct nt_named_range {
    uint64_t time;
    uint64_t address;
    uint64_t size;
    const char *name; /**< NULL takes their names away. */
};

/**
 * Makes the range an object of its own, with the kind and the allocation stack of the memory at its start,
 * whose @p mapping may be NULL. It ends with that block at the latest, in space and in time.
 */
void nt_objects_name(struct nt_objects *objects, struct nt_named_range range, struct nt_mapping *mapping);

/** Looks among the named ranges and exact blocks. False if none holds @p address. */
bool nt_objects_find_block(struct nt_objects *objects, uint64_t address, struct nt_finding *finding);

/** For a block that the allocator has yet to return: calloc clears it first, and realloc fills it. */
struct nt_finding nt_objects_find_coming(struct nt_objects *objects, const struct nt_allocation *allocation);

/** For an address in no exact block: looks at the pages of small blocks, then at its @p mapping, if any. */
struct nt_finding nt_objects_find_elsewhere(struct nt_objects *objects, uint64_t address,
                                            struct nt_mapping *mapping);

/** Writes the totals that have changed, of the objects that are in the journal. */
void nt_objects_checkpoint(struct nt_objects *objects);

#endif
