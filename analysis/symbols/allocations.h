/** Marks the wrappers and the variables on the stacks of heap objects. */
#ifndef NT_SYMBOLS_ALLOCATIONS_H
#define NT_SYMBOLS_ALLOCATIONS_H

#include "symbols/namer.h"

/** The frames must have their places. */
void nt_name_allocations(struct nt_namer *namer);

#endif
