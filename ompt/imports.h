/** What the dynamic loader has bound a module's OpenMP calls to. */
#ifndef NT_OMPT_IMPORTS_H
#define NT_OMPT_IMPORTS_H

struct nt_omp_import {
    const char *name;
    const void *target;
};

/** One OpenMP function that the module at @p code is bound to, and that is not ours. Or all zeros. */
struct nt_omp_import nt_omp_find_import(const void *code);

#endif
