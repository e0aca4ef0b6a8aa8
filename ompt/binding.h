/**
 * Finds the OpenMP runtime's function that a call would have reached without us. Python loads runtimes
 * privately, and its packages bring their own copies, so the answer can depend on who calls.
 */
#ifndef NT_OMPT_BINDING_H
#define NT_OMPT_BINDING_H

#include "base/address_range.h"

#include <stdbool.h>

/** One function's look-ups so far. Static, and zeroed but for the name. */
struct nt_omp_binding {
    const char *name;
    _Atomic(const struct nt_omp_target *) targets;
};

struct nt_omp_target {
    void *function;
    bool has_ompt; /**< LLVM's runtime has libgomp's entry points too, and reports those calls itself. */
    struct nt_address_range caller; /**< The module that this holds for; all zeros if it holds for any. */
    const struct nt_omp_target *older;
};

/** The target for the module that holds @p code. Its function is NULL only if no runtime is loaded at all. */
struct nt_omp_target nt_omp_bind(struct nt_omp_binding *binding, const void *code);

/** nt_omp_bind() for the function of this name. */
#define NT_OMP_BIND(function, code)                                 \
    __extension__({                                                 \
        static struct nt_omp_binding binding = {.name = #function}; \
        nt_omp_bind(&binding, code);                                \
    })

#endif
