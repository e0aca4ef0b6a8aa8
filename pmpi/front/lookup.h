/** Looks for symbols in the loaded objects, also in those that a local dlopen keeps out of global reach. */
#ifndef NT_PMPI_FRONT_LOOKUP_H
#define NT_PMPI_FRONT_LOOKUP_H

#include <stdbool.h>

/** Whether both addresses lie in loaded objects, and that of @p address came first. */
bool nt_lookup_is_loaded_earlier(const void *address, const void *other);

/** A handle that keeps the object at @p address loaded; NULL for the executable, and outside any object. */
void *nt_lookup_handle_at(const void *address);

/**
 * As dlsym, but leaves no error behind for the program's dlerror, and gives nothing of ours or of an object
 * loaded earlier: forwarding to those would go round in a circle.
 */
void *nt_lookup_symbol(void *handle, const char *name);

/** The executable may hold a copy of a library's variable, and then the copy is the live one. */
void *nt_lookup_variable(void *handle, const char *name);

/** A handle through which nt_lookup_symbol() finds @p name, or NULL. */
void *nt_lookup_handle_with(const char *name);

#endif
