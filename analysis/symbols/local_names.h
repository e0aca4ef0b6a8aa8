/**
 * GCC gives no linker name to the methods of classes that are local to a file, lambdas among them. Inlined,
 * all of those would be "operator()". The scopes around them in DWARF tell them apart.
 */
#ifndef NT_SYMBOLS_LOCAL_NAMES_H
#define NT_SYMBOLS_LOCAL_NAMES_H

#include "base/interner.h"

#include <elfutils/libdw.h>

/** A zeroed one is ready. */
struct nt_local_names {
    struct nt_map ids; /**< In `names`, by the address of the method's declaration. */
    struct nt_interner names;
};

/**
 * As "solve::{lambda:15}::operator()", with the lambda's line; NULL unless @p function is a method. It lives
 * as long as @p names.
 */
const char *nt_local_method_name(struct nt_local_names *names, Dwarf_Die *function);

void nt_local_names_free(struct nt_local_names *names);

#endif
