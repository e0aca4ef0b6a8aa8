/** A hash map from 64-bit keys (any value) to 64-bit values. A zeroed map is empty. */
#ifndef NT_BASE_MAP_H
#define NT_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct nt_map_entry {
    uint64_t key;
    uint64_t value;
};

struct nt_map {
    struct nt_map_entry *entries; /**< Key 0 marks a free entry; the real key 0 lives after the last. */
    size_t capacity;
    size_t count;
    bool has_zero;
};

/** The value of @p key, or NULL. The pointer holds until the next insertion or removal. */
uint64_t *nt_map_find(const struct nt_map *map, uint64_t key);

/** The value of @p key, which is added with the value 0 if absent. NULL when memory runs out. */
uint64_t *nt_map_insert(struct nt_map *map, uint64_t key);

/** Only a hint that @p key is about to be looked up. */
void nt_map_prefetch(const struct nt_map *map, uint64_t key);

/** False if @p key was absent. */
bool nt_map_remove(struct nt_map *map, uint64_t key);

/** Gives each entry once, in no order, and then NULL. Start with `*cursor` at 0. */
struct nt_map_entry *nt_map_next(const struct nt_map *map, size_t *cursor);

void nt_map_clear(struct nt_map *map); /**< Keeps the memory. */
void nt_map_free(struct nt_map *map);

#endif
