/** The order in which the instructions of a function can run. */
#ifndef NT_SYMBOLS_CONTROL_FLOW_H
#define NT_SYMBOLS_CONTROL_FLOW_H

#include "symbols/code.h"

/** Fills `order`, and the fields of each instruction that say so. */
void nt_function_link(struct nt_function *function, struct nt_binary *binary);

/**
 * Where the instruction @p wanted comes among those that are @p marked, counted from 0; or -1 unless a path
 * leads through @p total of them, @p wanted among them, and none leads through more.
 */
int nt_function_ordinal(const struct nt_function *function, const bool *marked, uint32_t wanted,
                        size_t total);

#endif
