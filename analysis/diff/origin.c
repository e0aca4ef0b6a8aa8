#include "diff/origin.h"

#include "base/hash.h"
#include "base/text.h"

static uint64_t hash_of(const char *text)
{
    return *text ? nt_hash_bytes(text, strlen(text)) : 0;
}

static uint64_t line_of(const struct nt_catalog *catalog, struct nt_spot spot)
{
    const struct nt_place *place = nt_spot_place(catalog, spot);
    return nt_place_has_line(place) ? place->line : catalog->frames.items[spot.frame].offset;
}

static struct nt_source_origin origin_at(const struct nt_catalog *catalog, struct nt_spot spot, uint64_t kind)
{
    const struct nt_place *place = nt_spot_place(catalog, spot);
    const struct nt_module *module = &catalog->modules.items[catalog->frames.items[spot.frame].module];
    const char *file = place->file  ? nt_path_base(nt_catalog_text(catalog, place->file))
                       : spot.frame ? nt_spot_module(catalog, spot)
                                    : "";
    return (struct nt_source_origin){
        .traits = {[NT_TRAIT_KIND] = kind,
                   [NT_TRAIT_FILE] = hash_of(file),
                   [NT_TRAIT_FUNCTION] = hash_of(nt_spot_function(catalog, spot)),
                   [NT_TRAIT_LINES] = line_of(catalog, spot),
                   [NT_TRAIT_BUILD] = hash_of(nt_catalog_text(catalog, module->build_id))},
        .lines = {line_of(catalog, spot)},
    };
}

static void add_callers(struct nt_source_origin *origin, const struct nt_catalog *catalog,
                        struct nt_spot spot)
{
    uint64_t *traits = origin->traits;
    for (size_t depth = 1; (spot = nt_call_path_next(catalog, spot)).frame; depth++) {
        traits[NT_TRAIT_CALLERS] =
            nt_hash_add(traits[NT_TRAIT_CALLERS], hash_of(nt_spot_function(catalog, spot)));
        traits[NT_TRAIT_LINES] = nt_hash_add(traits[NT_TRAIT_LINES], line_of(catalog, spot));
        if (depth < NT_ORDERING_LINES)
            origin->lines[depth] = line_of(catalog, spot);
    }
}

/** The data that has no symbol is named after its module, and two builds of a program may differ in name. */
static const char *without_program(const struct nt_catalog *catalog, const char *name)
{
    const char *program = nt_catalog_text(catalog, catalog->run.program);
    return nt_text_starts_with(name, program) && name[strlen(program)] == ' ' ? name + strlen(program) : name;
}

struct nt_source_origin nt_origin_of_object(const struct nt_labels *labels, const struct nt_label *object)
{
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_object *row = &catalog->objects.items[object->row];
    struct nt_source_origin origin = origin_at(catalog, object->spot, row->kind);
    /* A block without a variable is named after its place. */
    const char *name = object->member ? object->member : object->name;
    if (!object->place || strcmp(name, object->place) != 0)
        origin.traits[NT_TRAIT_NAME] = hash_of(without_program(catalog, name));
    origin.traits[NT_TRAIT_OWNER] = object->member ? hash_of(object->name) : 0;
    if (row->kind == NT_OBJECT_HEAP)
        add_callers(&origin, catalog, object->spot);
    return origin;
}

struct nt_source_origin nt_origin_of_region(const struct nt_labels *labels, const struct nt_label *region)
{
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_region *row = &catalog->regions.items[region->row];
    const uint64_t kind = nt_hash_add(row->role, hash_of(nt_catalog_text(catalog, row->kind)));
    /* Other regions, such as MPI calls, are their names, wherever they are entered. */
    if (nt_role_is_openmp(row->role) && row->role != NT_ROLE_OMP_IDLE)
        return origin_at(catalog, region->spot, kind);
    return (struct nt_source_origin){
        .traits = {[NT_TRAIT_KIND] = kind, [NT_TRAIT_NAME] = hash_of(region->name)}};
}
