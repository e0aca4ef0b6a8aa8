#include "base/map.h"

#include "base/hash.h"
#include "base/memory.h"

enum {
    FIRST_CAPACITY = 16
};

static size_t home_of(const struct nt_map *map, uint64_t key)
{
    return nt_hash_mix(key) & (map->capacity - 1);
}

/** The entry that holds @p key, or the free one where it belongs. */
static struct nt_map_entry *probe(const struct nt_map *map, uint64_t key)
{
    if (key == 0)
        return &map->entries[map->capacity];
    size_t index = home_of(map, key);
    while (map->entries[index].key != key && map->entries[index].key != 0)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static bool grow(struct nt_map *map)
{
    struct nt_map grown = *map;
    grown.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
    grown.entries = nt_alloc(grown.capacity + 1, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    size_t cursor = 0;
    for (const struct nt_map_entry *entry; (entry = nt_map_next(map, &cursor));)
        *probe(&grown, entry->key) = *entry;
    nt_free(map->entries);
    *map = grown;
    return true;
}

uint64_t *nt_map_find(const struct nt_map *map, uint64_t key)
{
    if (map->count == 0)
        return NULL;
    struct nt_map_entry *entry = probe(map, key);
    return (key == 0 ? map->has_zero : entry->key == key) ? &entry->value : NULL;
}

uint64_t *nt_map_insert(struct nt_map *map, uint64_t key)
{
    uint64_t *value = nt_map_find(map, key);
    if (value)
        return value;
    if (map->count * 4 >= map->capacity * 3 && !grow(map))
        return NULL;
    struct nt_map_entry *entry = probe(map, key);
    *entry = (struct nt_map_entry){.key = key};
    map->has_zero |= key == 0;
    map->count++;
    return &entry->value;
}

void nt_map_prefetch(const struct nt_map *map, uint64_t key)
{
    if (map->count > 0)
        __builtin_prefetch(&map->entries[home_of(map, key)]);
}

bool nt_map_remove(struct nt_map *map, uint64_t key)
{
    if (!nt_map_find(map, key))
        return false;
    map->count--;
    if (key == 0) {
        map->has_zero = false;
        return true;
    }
    /* Later entries of the run move up, so that no probe stops early at the hole. */
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key) - map->entries);
    for (size_t next = (hole + 1) & mask; map->entries[next].key != 0; next = (next + 1) & mask) {
        if (((next - home_of(map, map->entries[next].key)) & mask) >= ((next - hole) & mask)) {
            map->entries[hole] = map->entries[next];
            hole = next;
        }
    }
    map->entries[hole].key = 0;
    return true;
}

struct nt_map_entry *nt_map_next(const struct nt_map *map, size_t *cursor)
{
    while (map->count > 0 && *cursor <= map->capacity) {
        const size_t index = (*cursor)++;
        if (index == map->capacity ? map->has_zero : map->entries[index].key != 0)
            return &map->entries[index];
    }
    return NULL;
}

void nt_map_clear(struct nt_map *map)
{
    if (map->count > 0)
        memset(map->entries, 0, (map->capacity + 1) * sizeof *map->entries);
    map->count = 0;
    map->has_zero = false;
}

void nt_map_free(struct nt_map *map)
{
    nt_free(map->entries);
    *map = (struct nt_map){0};
}
