#include "inspect/variables.h"

#include "base/memory.h"
#include "inspect/own_memory.h"

#include <string.h>

void nt_variables_forget(struct nt_variables *variables)
{
    memset(variables->pages, 0, sizeof variables->pages);
}

void nt_variables_free(struct nt_variables *variables)
{
    nt_free(variables->bytes);
    *variables = (struct nt_variables){0};
}

size_t nt_variables_read(struct nt_variables *variables, uint64_t address, void *out, size_t size)
{
    const uint64_t offset = address % NT_PAGE_SIZE, number = address / NT_PAGE_SIZE + 1;
    if (!variables->bytes)
        variables->bytes = nt_alloc(NT_COPIED_PAGES, NT_PAGE_SIZE);
    if (!variables->bytes || size > sizeof(uint64_t) || offset + size > NT_PAGE_SIZE)
        return nt_own_memory_read(address, out, size);
    const size_t index = number % NT_COPIED_PAGES;
    if (variables->pages[index].number != number) {
        variables->pages[index].number = number;
        variables->pages[index].readable =
            nt_own_memory_read(address - offset, variables->bytes[index], NT_PAGE_SIZE) == NT_PAGE_SIZE;
    }
    if (!variables->pages[index].readable)
        return 0;
    memcpy(out, variables->bytes[index] + offset, size);
    return size;
}
