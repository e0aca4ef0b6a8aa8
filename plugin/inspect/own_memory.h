/** Reads the process's memory through the kernel, so that code which was unloaded meanwhile cannot fault. */
#ifndef NT_INSPECT_OWN_MEMORY_H
#define NT_INSPECT_OWN_MEMORY_H

#include "resolve/mappings.h"

/** Copies up to @p size bytes, and gives their number. */
size_t nt_own_memory_read(uint64_t address, void *out, size_t size);

enum {
    NT_BUILD_ID_TEXT_SIZE = 129
};

/** Fills the end, bias, eh_frame_hdr and build id of the ELF image at `module->start`, if there is one. */
bool nt_own_memory_describe_image(struct nt_mapping *module, char build_id[NT_BUILD_ID_TEXT_SIZE]);

#endif
