/** Follows a block from its site outwards: the `v` of a constructor is `A.v` to the line that declares A. */
#ifndef NT_SYMBOLS_OWNERS_H
#define NT_SYMBOLS_OWNERS_H

#include "symbols/allocation_site.h"
#include "symbols/namer.h"

/**
 * If the site of the stack at @p innermost has a variable, gives each of the user's places beyond it the name
 * that the block has there, and none to the first that cannot tell. Returns the stack, which is a copy if a
 * name has changed, since other blocks share its frames.
 */
uint32_t nt_name_owners(struct nt_namer *namer, struct nt_site_cache *cache, uint32_t innermost);

#endif
