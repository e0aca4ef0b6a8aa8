/**
 * Reads of single variables, from copies of their pages. The samples of a round are all in the past and ask
 * for the same few stack frames and globals, so one system call for each page serves them as well as
 * hundreds.
 */
#ifndef NT_INSPECT_VARIABLES_H
#define NT_INSPECT_VARIABLES_H

#include "base/page.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    NT_COPIED_PAGES = 31
};

/** All zeros is empty. */
struct nt_variables {
    struct {
        uint64_t number; /**< Plus 1; 0 for none. */
        bool readable;
    } pages[NT_COPIED_PAGES];
    unsigned char (*bytes)[NT_PAGE_SIZE]; /**< Allocated at the first read. */
};

void nt_variables_forget(struct nt_variables *variables);
void nt_variables_free(struct nt_variables *variables);

/** As nt_own_memory_read(), which it falls back on for what is larger than a word or crosses pages. */
size_t nt_variables_read(struct nt_variables *variables, uint64_t address, void *out, size_t size);

#endif
