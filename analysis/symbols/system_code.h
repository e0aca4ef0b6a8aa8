/** Tells the user's code from that of the languages' runtimes, MPI, allocators and numatrace. */
#ifndef NT_SYMBOLS_SYSTEM_CODE_H
#define NT_SYMBOLS_SYSTEM_CODE_H

#include <stdbool.h>

/** By the library's name, since where it is installed tells nothing. */
bool nt_is_system_library(const char *path);

/** For code within the user's modules: from a header, or linked statically. Either may be empty. */
bool nt_is_system_function(const char *demangled, const char *file);

enum nt_runtime {
    NT_RUNTIME_NONE,
    NT_RUNTIME_MPI,
    NT_RUNTIME_OPENMP
};

/** The parallel runtime that a function of the file at @p path belongs to. Either may be "". */
enum nt_runtime nt_runtime_of_code(const char *path, const char *demangled);

/** Whether system code is that of a container, such as std::vector. */
bool nt_is_container_function(const char *demangled, const char *file);

#endif
