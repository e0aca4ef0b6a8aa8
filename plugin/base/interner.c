#include "base/interner.h"

#include "base/compiler.h"
#include "base/hash.h"

enum {
    CHUNK_SIZE = 16000,
    ALIGNMENT = 8
};

/** Finds the id, and leaves in @p slot the map key that holds it or is free for it. */
static uint32_t look_up(const struct nt_interner *interner, const void *bytes, size_t size, uint64_t *slot)
{
    for (*slot = nt_hash_bytes(bytes, size);; ++*slot) {
        const uint64_t *id = nt_map_find(&interner->ids, *slot);
        if (!id)
            return 0;
        const struct nt_interned *key = &interner->keys.items[*id - 1];
        if (key->size == size && (size == 0 || memcmp(key->bytes, bytes, size) == 0))
            return (uint32_t)*id;
    }
}

static char *copy_to_chunk(struct nt_interner *interner, const void *bytes, size_t size)
{
    const size_t room = (size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    if (room > interner->spare_size) {
        const size_t chunk_size = NT_MAX(room, (size_t)CHUNK_SIZE);
        char *chunk = nt_alloc(chunk_size, 1);
        if (!chunk || !NT_VEC_APPEND(&interner->chunks, chunk)) {
            nt_free(chunk);
            return NULL;
        }
        interner->spare = chunk;
        interner->spare_size = chunk_size;
    }
    char *copy = interner->spare;
    if (size > 0)
        memcpy(copy, bytes, size);
    interner->spare += room;
    interner->spare_size -= room;
    return copy;
}

uint32_t nt_interner_add(struct nt_interner *interner, const void *bytes, size_t size, bool *added)
{
    uint64_t slot;
    const uint32_t known = look_up(interner, bytes, size, &slot);
    if (added)
        *added = false;
    if (known || interner->keys.count == UINT32_MAX)
        return known;
    if (!NT_VEC_RESERVE(&interner->keys, interner->keys.count + 1))
        return 0;
    char *copy = copy_to_chunk(interner, bytes, size);
    uint64_t *id = copy ? nt_map_insert(&interner->ids, slot) : NULL;
    if (!id)
        return 0;
    interner->keys.items[interner->keys.count++] = (struct nt_interned){copy, size};
    *id = interner->keys.count;
    if (added)
        *added = true;
    return (uint32_t)*id;
}

uint32_t nt_interner_add_text(struct nt_interner *interner, const char *text)
{
    return text && *text ? nt_interner_add(interner, text, strlen(text), NULL) : 0;
}

uint32_t nt_interner_find(const struct nt_interner *interner, const void *bytes, size_t size)
{
    uint64_t slot;
    return look_up(interner, bytes, size, &slot);
}

const void *nt_interner_get(const struct nt_interner *interner, uint32_t id)
{
    return id > 0 && id <= interner->keys.count ? interner->keys.items[id - 1].bytes : "";
}

void nt_interner_free(struct nt_interner *interner)
{
    NT_VEC_EACH (chunk, &interner->chunks)
        nt_free(*chunk);
    NT_VEC_FREE(&interner->chunks);
    NT_VEC_FREE(&interner->keys);
    nt_map_free(&interner->ids);
    *interner = (struct nt_interner){0};
}
