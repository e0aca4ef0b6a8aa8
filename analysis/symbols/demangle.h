/** From the linker's names to the programmer's. */
#ifndef NT_SYMBOLS_DEMANGLE_H
#define NT_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/**
 * For nt_free(). Parameters, compilers' suffixes and symbol versions are left out, and long template
 * arguments read "<...>". @p fortran says that a trailing underscore is the compiler's.
 */
char *nt_demangle(const char *symbol, bool fortran);

/** Whether @p symbol is an outlined OpenMP body that does not name its function: clang's, before 17. */
bool nt_is_anonymous_outlined(const char *symbol);

/** Whether @p symbol is a Fortran main program, or a part of it. */
bool nt_is_fortran_main(const char *symbol);

bool nt_is_constructor(const char *symbol);

#endif
