/** What is known of functions by their names, the linker's or the source's. */
#ifndef NT_SYMBOLS_CALLEES_H
#define NT_SYMBOLS_CALLEES_H

#include <stdbool.h>

/**
 * An *outlet* is the way in which an allocating function hands out its block: the index of the pointer
 * argument that it writes to, or one of these.
 */
enum {
    NT_OUTLET_RESULT = -1,
    NT_OUTLET_NONE = -2,
    NT_OUTLET_THIS = -3, /**< As a member of its object, which no wrapper does. */
};

/** The outlet of a library's allocator; NT_OUTLET_NONE for any other name. */
int nt_allocator_outlet(const char *name);

/** Whether @p name is an allocator's, or reads like one. */
bool nt_suggests_allocation(const char *name);

/** Whether a function that passes a block to @p name may still be said only to allocate it. */
bool nt_belongs_to_allocation(const char *name);

bool nt_never_returns(const char *name);

/** Whether @p name starts a team of OpenMP threads. */
bool nt_forks_team(const char *name);

bool nt_is_openmp_entry(const char *name);

#endif
