#include "query/twins.h"

#include "base/hash.h"

#include <string.h>

enum {
    DEEPEST_PATH = 8
};

/** An object's site and the calls that led there, each with a hash of the path so far. */
struct path {
    size_t depth;
    struct nt_spot spots[DEEPEST_PATH];
    uint64_t hashes[DEEPEST_PATH];
};

static struct path path_of(const struct nt_catalog *catalog, const struct nt_label *object)
{
    struct path path = {0};
    uint64_t hash = nt_hash_bytes(object->name, strlen(object->name));
    for (struct nt_spot spot = object->spot; spot.frame && path.depth < DEEPEST_PATH;
         spot = nt_call_path_next(catalog, spot)) {
        const struct nt_place *place = nt_spot_place(catalog, spot);
        if (!nt_place_has_line(place))
            break;
        hash = nt_hash_add(nt_hash_add(hash, place->file), place->line);
        path.spots[path.depth] = spot;
        path.hashes[path.depth++] = hash;
    }
    return path;
}

/** NULL unless @p row is the first of its label. */
static struct nt_label *label_of(struct nt_labels *labels, uint32_t row)
{
    const uint32_t id = nt_label_object(labels, row);
    struct nt_label *label = labels->labels.items[id - 1];
    return label->row == row ? label : NULL;
}

/** What the object is called after @p levels changes of name from its site outwards, or after the last. */
static const char *name_at(const struct nt_catalog *catalog, const struct path *path, size_t levels)
{
    nt_string name = 0;
    for (size_t depth = 0; depth < path->depth; depth++) {
        const nt_string variable = nt_spot_place(catalog, path->spots[depth])->variable;
        if (!variable || (name && variable != name && levels-- == 0))
            break;
        name = variable;
    }
    return nt_catalog_text(catalog, name);
}

/** NULL unless the object goes by its site's variable, and that site is not in a wrapper. */
static struct nt_label *owned_label(struct nt_labels *labels, uint32_t row, struct path *path)
{
    struct nt_label *label = labels->catalog->objects.items[row].name ? NULL : label_of(labels, row);
    if (label)
        *path = path_of(labels->catalog, label);
    const bool named = label && *name_at(labels->catalog, path, 0);
    return named && !nt_spot_place(labels->catalog, label->spot)->wrapper ? label : NULL;
}

/** Twins get the names of the nearest level at which most of them differ. */
static void name_by_owners(struct nt_labels *labels)
{
    const struct nt_catalog *catalog = labels->catalog;
    struct nt_map seen = {0}, names_by_level = {0};
    struct path path;
    for (uint32_t row = 0; row < catalog->objects.count; row++) {
        const bool owned = owned_label(labels, row, &path);
        for (size_t level = 0; owned && level < DEEPEST_PATH; level++) {
            const uint64_t key = nt_hash_add(path.hashes[0], level);
            uint64_t *count =
                nt_map_insert(&seen, nt_hash_add(key, (uintptr_t)name_at(catalog, &path, level)));
            *nt_map_insert(&names_by_level, key) += (*count)++ == 0;
        }
    }
    for (uint32_t row = 0; row < catalog->objects.count; row++) {
        struct nt_label *label = owned_label(labels, row, &path);
        uint64_t most = 1;
        for (size_t level = 1; label && level < DEEPEST_PATH; level++) {
            const uint64_t names = *nt_map_find(&names_by_level, nt_hash_add(path.hashes[0], level));
            if (names > most) {
                most = names;
                label->member = name_at(catalog, &path, 0);
                label->name = name_at(catalog, &path, level);
            }
        }
    }
    nt_map_free(&seen);
    nt_map_free(&names_by_level);
}

/** For a site in a library that has no lines: the call of that library. */
static struct nt_spot first_line_from(const struct nt_catalog *catalog, struct nt_spot spot)
{
    while (spot.frame && !nt_place_has_line(nt_spot_place(catalog, spot)))
        spot = nt_call_path_next(catalog, spot);
    return spot;
}

static void find_vias(struct nt_labels *labels)
{
    const struct nt_catalog *catalog = labels->catalog;
    struct nt_map objects_by_path = {0};
    for (uint32_t row = 0; row < catalog->objects.count; row++) {
        const struct nt_label *label = label_of(labels, row);
        const struct path path = label ? path_of(catalog, label) : (struct path){0};
        for (size_t depth = 0; depth < path.depth; depth++)
            ++*nt_map_insert(&objects_by_path, path.hashes[depth]);
    }
    for (uint32_t row = 0; row < catalog->objects.count; row++) {
        struct nt_label *label = label_of(labels, row);
        const struct path path = label ? path_of(catalog, label) : (struct path){0};
        struct nt_spot via =
            label && !path.depth ? first_line_from(catalog, label->spot) : (struct nt_spot){0};
        for (size_t depth = 1; depth < path.depth && !via.frame; depth++)
            if (*nt_map_find(&objects_by_path, path.hashes[depth]) <
                *nt_map_find(&objects_by_path, path.hashes[0]))
                via = path.spots[depth];
        if (via.frame)
            label->via = nt_label(labels, nt_label_line_at(labels, via))->place;
    }
    nt_map_free(&objects_by_path);
}

void nt_twins_tell_apart(struct nt_labels *labels)
{
    find_vias(labels);
    name_by_owners(labels);
}
