/** What machine code says of an allocating call. It needs neither symbols nor sources. */
#ifndef NT_SYMBOLS_CODE_VERDICT_H
#define NT_SYMBOLS_CODE_VERDICT_H

#include "symbols/block_flow.h"

/**
 * The outlet of the function whose @p effects these are, counted in argument registers; NT_OUTLET_NONE unless
 * it is a wrapper. @p descriptors: an argument may be a Fortran array's descriptor, rather than a pointer.
 */
int nt_code_wrapper_outlet(const nt_effects *effects, bool descriptors);

/** Whether inlined code leaves its block as it came, and allocates nothing that is not part of it. */
bool nt_code_only_allocates(const nt_effects *effects);

/** The first static or stack cell that receives the block. Not known if none does. */
struct nt_pointer nt_code_first_home(const nt_effects *effects, uint8_t space);

#endif
