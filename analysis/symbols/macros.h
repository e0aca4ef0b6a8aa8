/** Finds the definition of a macro such as ALLOCATE(p, n), and the parameter that takes its block. */
#ifndef NT_SYMBOLS_MACROS_H
#define NT_SYMBOLS_MACROS_H

#include "symbols/source.h"

struct nt_macro_use {
    const char *name;
    const struct nt_scope *scope; /**< Where it is used. */
    bool by_address;              /**< Its allocator takes the address of a pointer. */
};

/** The index of that parameter; negative unless there is such a macro, with exactly one. */
int nt_macro_receiver(struct nt_sources *sources, const struct nt_binary *binary,
                      const struct nt_macro_use *use);

#endif
