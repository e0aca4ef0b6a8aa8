/**
 * Call stacks from DWARF call frame information (.eh_frame).
 *
 * This is our own because the libraries do not suit a guest: libunwind exports _Unwind_* symbols that would
 * take over the program's exceptions, libgcc cannot work on a copied stack, and libdw opens files.
 */
#ifndef NT_DECODE_UNWIND_H
#define NT_DECODE_UNWIND_H

#include "decode/process_image.h"

/** Caches the rule of each address that it meets, in fixed memory. For one thread at a time. */
struct nt_unwinder;

/** Copies @p image. @p cache_entries is a power of two. NULL when memory runs out. */
struct nt_unwinder *nt_unwinder_create(const struct nt_process_image *image, size_t cache_entries);
void nt_unwinder_destroy(struct nt_unwinder *unwinder); /**< Accepts NULL. */

/**
 * Fills @p ips, innermost first, and gives their number. The first is `registers->ip`; each caller is its
 * return address less one, which lies within the call. Uses only ip, rsp and rbp, reads stack memory only
 * from @p stack, allocates nothing, and stops at the first frame that it cannot be sure of.
 */
size_t nt_unwinder_walk(struct nt_unwinder *unwinder, const struct nt_registers *registers,
                        const struct nt_stack_copy *stack, uint64_t *ips, size_t capacity);

/** Code was unloaded or replaced: nothing that was read so far may be trusted. */
void nt_unwinder_forget(struct nt_unwinder *unwinder);

#endif
