/**
 * From the registers at a timer interrupt to the instruction that stalled, and the data that it touched.
 * suspects.h lists the instructions that may have run last, once for each address; verdict.h chooses among
 * them for each sample, and recipe.h computes the data address.
 */
#ifndef NT_DECODE_BLAME_H
#define NT_DECODE_BLAME_H

#include "decode/process_image.h"

#include <stdbool.h>

struct nt_blame {
    uint64_t ip;      /**< The blamed instruction; the interrupted one where nothing better is known. */
    uint64_t address; /**< Valid if `addressed`. */
    uint16_t size;    /**< Bytes accessed; 0 if unknown. */
    bool load;
    bool store;
    bool addressed; /**< An access may lack an address: its registers were overwritten. */
    bool inferred;  /**< The address is not certain to be the one used, but lies in the same data. */
    bool atomic;
    bool then_store; /**< A load that a store to the same operand soon follows. */
    bool dependent;  /**< The address comes from an earlier load of the same loop, as in a list. */
    bool base_only;  /**< From the base of an array: it names the object, but not the page or offset. */
};

/** Caches what it learns of each sampled address, in bounded memory. For one thread at a time. */
struct nt_blamer;

/** Copies @p image. NULL when memory runs out. */
struct nt_blamer *nt_blamer_create(const struct nt_process_image *image);
void nt_blamer_destroy(struct nt_blamer *blamer); /**< Accepts NULL. */

/** For a timer interrupt, which lands after the instruction that stalled. */
void nt_blamer_blame_stall(struct nt_blamer *blamer, const struct nt_registers *registers,
                           struct nt_blame *blame);

/** For a page fault: the instruction at `registers->ip` has not retired, and is itself the culprit. */
void nt_blamer_blame_fault(struct nt_blamer *blamer, const struct nt_registers *registers,
                           struct nt_blame *blame);

/** Code was unloaded or replaced: nothing that was read so far may be trusted. Cheap. */
void nt_blamer_forget(struct nt_blamer *blamer);

#endif
