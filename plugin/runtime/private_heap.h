/** Memory straight from the kernel, unseen by the program's allocator and by our own interposers. */
#ifndef NT_RUNTIME_PRIVATE_HEAP_H
#define NT_RUNTIME_PRIVATE_HEAP_H

#include <stdbool.h>
#include <stddef.h>

/** Zeroed, and resident only where it is touched. NULL on failure. Takes no lock. */
void *nt_private_pages_map(size_t size);
void nt_private_pages_unmap(void *pages, size_t size);

/** For the child of a fork, in which another thread may have been in the middle of an allocation. */
void nt_private_heap_reset(void);

/** Whether the caller is a signal handler whose thread may hold the heap's lock. */
bool nt_private_heap_is_interrupted(void);

#endif
