/** The programs and libraries that a recording names, as far as this host has the very same files. */
#ifndef NT_IMPORT_IMAGES_H
#define NT_IMPORT_IMAGES_H

#include "import/happening.h"
#include "import/recording.h"
#include "resolve/mappings.h"

/** Start with zeros and the first two fields. */
struct nt_images {
    const struct nt_recording *recording;
    uint64_t
        recorded_by; /**< Wall-clock nanoseconds. A file that has changed since is not the one that ran. */
    struct nt_interner keys;
    NT_VEC(struct nt_image) list; /**< Key n is item n - 1. */
    const char *kernel_mark;      /**< A symbol of the recorded kernel, or NULL, */
    uint64_t kernel_mark_address; /**< and where it lay. */
    char *boot_id;
};

void nt_images_free(struct nt_images *images);

/**
 * The module of an executable mapping. If its file is here, that is the whole image, with the zeroed data
 * from @p *zeroed_start on. Otherwise it is the mapping alone, and the module's addresses are file offsets.
 */
struct nt_mapping nt_images_module(struct nt_images *images, const struct nt_mapped *code,
                                   uint64_t *zeroed_start);

/** Takes note of a mapping of the kernel's. */
void nt_images_add_kernel(struct nt_images *images, const struct nt_mapped *mapping);

/**
 * The kernel as a module. It has this boot's id, and so gets names, only if the recording is of this boot.
 */
struct nt_mapping nt_images_kernel(struct nt_images *images);

#endif
