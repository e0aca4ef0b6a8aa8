/**
 * The address space of a recorded process. The kernel reports a new or changed mapping as it is after merging
 * with its neighbours, and never reports the end of one.
 */
#ifndef NT_IMPORT_SPACE_H
#define NT_IMPORT_SPACE_H

#include "import/images.h"

struct nt_extent {
    uint64_t start;
    uint64_t end;
};

/** A zeroed space is empty. */
struct nt_space {
    struct nt_mappings mappings;
    struct nt_map zeroed_starts; /**< From the end of a module to the start of its zeroed data. */
    uint64_t program_end;        /**< Of the first module; 0 before that. */
    struct nt_extent reserved;   /**< The last anonymous mapping without access. */
    /** The rest of that, if all but a guard at its bottom was opened: the C library's way to make a stack. */
    struct nt_extent fresh_stack;
};

void nt_space_free(struct nt_space *space);

/** For a child process, into a zeroed @p copy. */
void nt_space_copy(struct nt_space *copy, const struct nt_space *space);

/** Gives the addresses that now hold something else. */
struct nt_extent nt_space_map(struct nt_space *space, struct nt_images *images,
                              const struct nt_mapped *mapped);

/** The mapping of a data address, or NULL. */
struct nt_mapping *nt_space_find_data(const struct nt_space *space, uint64_t address);

#endif
