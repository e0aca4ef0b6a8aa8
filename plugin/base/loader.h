/**
 * What the dynamic loader knows of the program and its libraries. Nothing here allocates. For the program's
 * threads only: if the collector held the loader's lock during a fork, the child would wait for it for ever.
 */
#ifndef NT_BASE_LOADER_H
#define NT_BASE_LOADER_H

#include "base/address_range.h"

#include <limits.h>
#include <stddef.h>

struct nt_loaded_module {
    struct nt_address_range image; /**< Empty if there is no such module. */
    uint64_t eh_frame_hdr;
    size_t order; /**< Of loading, from 0 for the program. */
};

/**
 * The module that holds @p address; all zeros if none does. @p path, unless NULL, gets PATH_MAX bytes at
 * most: the name to give dlopen(), which is empty for the program and for no module.
 */
struct nt_loaded_module nt_loader_find(uint64_t address, char *path);
/** Gives that name of the module which was loaded in this @p order. False past the last. */
bool nt_loader_path_by_order(size_t order, char path[PATH_MAX]);

/** How many modules have been loaded, and how many unloaded, so far. */
struct nt_loader_changes {
    uint64_t loads;
    uint64_t unloads;
};

struct nt_loader_changes nt_loader_count_changes(void);

/**
 * The .eh_frame_hdr of the module at @p address, or 0. From glibc 2.35 on it takes no lock: within malloc,
 * the loader's could deadlock with one of the program's, or stay held in the child of another thread's fork.
 */
uint64_t nt_loader_eh_frame_hdr(uint64_t address);

/** The image of libnumatrace.so. Any thread may ask. */
struct nt_address_range nt_loader_own_image(void);

/** A module's thread-local data, which lies at the same distance below every thread's pointer. */
struct nt_tls_block {
    uint64_t module_address;
    uint64_t distance;
    uint64_t size;
};

/** Fills @p blocks for the modules that were loaded at the start, and gives their number. */
size_t nt_loader_static_tls(struct nt_tls_block *blocks, size_t capacity);

#endif
