/** Finds the functions that left no frame, because they ended by jumping to the next one. */
#ifndef NT_SYMBOLS_TAIL_CALLS_H
#define NT_SYMBOLS_TAIL_CALLS_H

#include "symbols/code.h"
#include "symbols/namer.h"

enum {
    NT_MOST_TAIL_CALLS = 4
};

typedef bool nt_callee_test(struct nt_callee callee, const void *context);

/**
 * For a call, at @p address, of a function that is not @p wanted: if exactly one chain of jumps leads on to
 * one that is, sets @p jumps to their addresses, in order, and gives their number. Else 0.
 */
size_t nt_find_tail_calls(struct nt_binary *binary, uint64_t address, nt_callee_test *wanted,
                          const void *context, uint64_t jumps[NT_MOST_TAIL_CALLS]);

/** Gives each heap object whose stack lacks such functions a new stack that has them. */
void nt_restore_tail_calls(struct nt_namer *namer);

#endif
