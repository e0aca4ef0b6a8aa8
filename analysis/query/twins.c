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

void nt_twins_tell_apart(struct nt_labels *labels)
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
        for (size_t depth = 1; depth < path.depth && !label->via; depth++)
            if (*nt_map_find(&objects_by_path, path.hashes[depth]) <
                *nt_map_find(&objects_by_path, path.hashes[0]))
                label->via = nt_label(labels, nt_label_line_at(labels, path.spots[depth]))->place;
    }
    nt_map_free(&objects_by_path);
}
