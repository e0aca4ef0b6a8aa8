#include "base/vec.h"

#include "base/compiler.h"

#include <stdint.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8
};

bool nt_vec_reserve(void *items_field, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted <= *capacity && *capacity > 0)
        return true;
    const size_t doubled = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    const size_t grown = NT_MAX(wanted, doubled);
    void *items;
    memcpy(&items, items_field, sizeof items);
    items = nt_resize(items, grown, item_size);
    if (!items)
        return false;
    memcpy(items_field, &items, sizeof items);
    *capacity = grown;
    return true;
}

void *nt_vec_extend(void *items_field, size_t *count, size_t *capacity, size_t added, size_t item_size)
{
    if (added > SIZE_MAX - *count || !nt_vec_reserve(items_field, capacity, *count + added, item_size))
        return NULL;
    char *items;
    memcpy(&items, items_field, sizeof items);
    char *first = items + *count * item_size;
    memset(first, 0, added * item_size);
    *count += added;
    return first;
}
