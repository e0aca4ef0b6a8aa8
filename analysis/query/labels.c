#include "query/labels.h"

#include "base/hash.h"
#include "base/text.h"
#include "query/terms.h"

enum family {
    FUNCTION,
    LINE,
    ADDRESS,
    USER_FUNCTION,
    CALL_PATH,
    REGION,
    OBJECT
};

/** What makes two labels one. Modules go by their path, since each host may have its own copy of a file. */
struct identity {
    uint64_t family;
    uint64_t parts[4];
};

static uint64_t line_key(const struct nt_place *place)
{
    return (uint64_t)place->file << 32 | place->line;
}

void nt_labels_init(struct nt_labels *labels, const struct nt_catalog *catalog,
                    const struct nt_wrapper_rules *rules)
{
    *labels = (struct nt_labels){
        .catalog = catalog,
        .rules = *rules,
        .functions = nt_alloc(catalog->frames.count, sizeof(uint32_t)),
        .lines = nt_alloc(catalog->frames.count, sizeof(uint32_t)),
        .user_lines = nt_alloc(catalog->frames.count, sizeof(uint32_t)),
        .loop_lines = nt_alloc(catalog->frames.count, sizeof(uint32_t)),
        .call_paths = nt_alloc(catalog->frames.count, sizeof(uint32_t)),
        .contexts = nt_alloc(catalog->contexts.count, sizeof(uint32_t)),
        .objects = nt_alloc(catalog->objects.count, sizeof(uint32_t)),
        .runtimes = nt_alloc(catalog->frames.count, sizeof(uint8_t)),
    };
    NT_VEC_EACH (region, &catalog->regions)
        if (region->role == NT_ROLE_OMP_PARALLEL)
            nt_map_insert(&labels->parallel_lines, line_key(&catalog->places.items[region->place]));
}

void nt_labels_deinit(struct nt_labels *labels)
{
    NT_VEC_EACH (label, &labels->labels)
        nt_free(*label);
    NT_VEC_FREE(&labels->labels);
    nt_interner_free(&labels->identities);
    nt_interner_free(&labels->texts);
    nt_map_free(&labels->parallel_lines);
    nt_free(labels->functions);
    nt_free(labels->lines);
    nt_free(labels->user_lines);
    nt_free(labels->loop_lines);
    nt_free(labels->call_paths);
    nt_free(labels->contexts);
    nt_free(labels->objects);
    nt_free(labels->runtimes);
}

/** Takes @p text over. */
static const char *keep(struct nt_labels *labels, char *text)
{
    const uint32_t id = nt_interner_add_text(&labels->texts, text);
    nt_free(text);
    return nt_interner_get(&labels->texts, id);
}

static uint32_t add_label(struct nt_labels *labels, struct identity identity, const char *name,
                          struct nt_spot spot, uint32_t row)
{
    bool added;
    const uint32_t id = nt_interner_add(&labels->identities, &identity, sizeof identity, &added);
    if (added) {
        const bool placed = spot.frame || nt_place_has_line(nt_spot_place(labels->catalog, spot));
        struct nt_label *label = nt_alloc(1, sizeof *label);
        *label = (struct nt_label){.name = *name ? name : "unknown",
                                   .place = placed ? keep(labels, nt_spot_text(labels->catalog, spot)) : NULL,
                                   .spot = spot,
                                   .row = row};
        *NT_VEC_PUSH(&labels->labels) = label;
    }
    return id;
}

static nt_string module_path(const struct nt_catalog *catalog, uint32_t module)
{
    return catalog->modules.items[module].kind == NT_MODULE_ELF ? catalog->modules.items[module].path : 0;
}

static uint64_t module_key(const struct nt_catalog *catalog, uint32_t module)
{
    return (uint64_t)catalog->modules.items[module].kind << 32 | module_path(catalog, module);
}

static uint64_t address_key(const struct nt_catalog *catalog, uint32_t frame)
{
    const struct nt_frame *row = &catalog->frames.items[frame];
    return nt_hash_add(module_key(catalog, row->module), row->offset);
}

uint32_t nt_label_function(struct nt_labels *labels, uint32_t frame)
{
    if (labels->functions[frame])
        return labels->functions[frame];
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_spot spot = nt_spot_of_function(catalog, frame);
    const nt_string function = nt_spot_place(catalog, spot)->function;
    const struct identity identity = {FUNCTION,
                                      {function, module_key(catalog, catalog->frames.items[frame].module)}};
    const char *name = function ? nt_spot_function(catalog, spot) : nt_spot_module(catalog, spot);
    return labels->functions[frame] = add_label(labels, identity, name, spot, frame);
}

uint32_t nt_label_line_at(struct nt_labels *labels, struct nt_spot spot)
{
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_place *place = nt_spot_place(catalog, spot);
    if (nt_place_has_line(place))
        return add_label(labels, (struct identity){LINE, {line_key(place)}},
                         keep(labels, nt_spot_text(catalog, spot)), spot, spot.frame);
    return add_label(labels, (struct identity){ADDRESS, {address_key(catalog, spot.frame)}},
                     keep(labels, nt_spot_address(catalog, spot)), spot, spot.frame);
}

uint32_t nt_label_line(struct nt_labels *labels, uint32_t frame)
{
    if (!labels->lines[frame])
        labels->lines[frame] = nt_label_line_at(labels, nt_spot_of_line(labels->catalog, frame));
    return labels->lines[frame];
}

/** Without lines, the instructions of a function stay together, so that they do not split its share. */
static uint32_t label_place_at(struct nt_labels *labels, struct nt_spot spot)
{
    const struct nt_place *place = nt_spot_place(labels->catalog, spot);
    if (nt_place_has_line(place) || !place->function)
        return nt_label_line_at(labels, spot);
    return add_label(labels, (struct identity){USER_FUNCTION, {place->function}},
                     nt_spot_function(labels->catalog, spot), spot, spot.frame);
}

uint32_t nt_label_user_line(struct nt_labels *labels, uint32_t frame)
{
    if (!labels->user_lines[frame])
        labels->user_lines[frame] = label_place_at(labels, nt_spot_of_user(labels->catalog, frame));
    return labels->user_lines[frame];
}

uint32_t nt_label_touch_line(struct nt_labels *labels, uint32_t frame, uint32_t object)
{
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_spot spot = nt_spot_of_touch(catalog, frame, nt_label(labels, object)->spot);
    return nt_spot_equals(spot, nt_spot_of_user(catalog, frame)) ? nt_label_user_line(labels, frame)
                                                                 : nt_label_line_at(labels, spot);
}

uint32_t nt_label_loop_line(struct nt_labels *labels, uint32_t frame)
{
    if (!labels->loop_lines[frame])
        labels->loop_lines[frame] = label_place_at(labels, nt_spot_of_loop(labels->catalog, frame));
    return labels->loop_lines[frame];
}

struct nt_spot nt_call_path_next(const struct nt_catalog *catalog, struct nt_spot spot)
{
    do
        spot = nt_spot_caller(catalog, spot);
    while (spot.frame && nt_spot_place(catalog, spot)->system);
    return spot;
}

uint32_t nt_label_call_path(struct nt_labels *labels, uint32_t frame)
{
    if (labels->call_paths[frame])
        return labels->call_paths[frame];
    const struct nt_catalog *catalog = labels->catalog;
    const uint32_t function = nt_label_function(labels, frame);
    const struct nt_spot first = nt_spot_of_function(catalog, frame);
    uint64_t calls = 0;
    char *name = nt_text_copy(nt_label(labels, function)->name);
    for (struct nt_spot spot = first; (spot = nt_call_path_next(catalog, spot)).frame;) {
        const uint32_t call = label_place_at(labels, spot);
        const char *caller =
            nt_place_has_line(nt_spot_place(catalog, spot)) ? nt_spot_function(catalog, spot) : "";
        nt_text_append(&name, " < %s%s%s", caller, *caller ? " " : "", nt_label(labels, call)->name);
        calls = nt_hash_add(calls, call);
    }
    return labels->call_paths[frame] = add_label(labels, (struct identity){CALL_PATH, {function, calls}},
                                                 keep(labels, name), first, frame);
}

/**
 * The variable at @p site, or else the nearest one further in that is not a mere wrapper's. Without any, the
 * site; but what MPI, OpenMP or the loader allocates must not pass for the data of the line that called it.
 */
static const char *allocation_name(struct nt_labels *labels, const struct nt_object *object,
                                   struct nt_spot site)
{
    const struct nt_catalog *catalog = labels->catalog;
    nt_string variable = 0;
    const char *mpi_call = NULL;
    for (struct nt_spot spot = nt_spot_innermost(catalog, object->frame);
         spot.frame && !nt_spot_equals(spot, site); spot = nt_spot_caller(catalog, spot)) {
        const struct nt_place *place = nt_spot_place(catalog, spot);
        const char *function = nt_spot_function(catalog, spot);
        if (place->system && strstr(function, "tls_get_addr"))
            return "[thread-local data]";
        if (!place->system && !place->wrapper && place->variable)
            variable = place->variable;
        if (place->system &&
            (nt_text_starts_with(function, "MPI_") || nt_text_starts_with(function, "PMPI_")))
            mpi_call = strchr(function, 'M');
    }
    if (nt_spot_place(catalog, site)->variable)
        variable = nt_spot_place(catalog, site)->variable;
    if (variable)
        return nt_catalog_text(catalog, variable);
    if (mpi_call && object->allocator < NT_ALLOCATOR_MPI)
        return keep(labels, nt_text_format("[within %s]", mpi_call));
    if (object->allocator < NT_ALLOCATOR_OPENMP &&
        nt_frame_runtime(labels, object->frame) == NT_RUNTIME_OPENMP)
        return "[within OpenMP]";
    return site.frame ? keep(labels, nt_spot_text(catalog, site)) : "[heap]";
}

static uint32_t label_allocation(struct nt_labels *labels, uint32_t object)
{
    const struct nt_catalog *catalog = labels->catalog;
    const uint32_t innermost = catalog->objects.items[object].frame;
    uint64_t stack = 0;
    for (uint32_t frame = innermost; frame; frame = catalog->frames.items[frame].caller)
        stack = nt_hash_add(stack, address_key(catalog, frame));
    const struct nt_spot site = nt_spot_of_site(catalog, innermost, &labels->rules);
    const nt_string given = catalog->objects.items[object].name;
    const char *name = given ? nt_catalog_text(catalog, given)
                             : allocation_name(labels, &catalog->objects.items[object], site);
    return add_label(labels, (struct identity){OBJECT, {NT_OBJECT_HEAP, stack, given}}, name, site, object);
}

static uint32_t label_named_object(struct nt_labels *labels, uint32_t object)
{
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_object *row = &catalog->objects.items[object];
    const char *name = nt_catalog_text(catalog, row->name);
    if (strcmp(name, NT_OWN_DATA) == 0 ||
        nt_text_starts_with(nt_module_name(catalog, row->module), "libnumatrace"))
        return add_label(labels, (struct identity){OBJECT, {UINT64_MAX}}, NT_OWN_DATA, (struct nt_spot){0},
                         object);
    /* The kernel's symbols lie elsewhere on each host. */
    const uint64_t offset = row->kind == NT_OBJECT_KERNEL ? 0 : row->offset;
    const struct identity identity = {OBJECT,
                                      {row->kind, row->name, module_key(catalog, row->module), offset}};
    if (!row->name)
        name = row->module ? nt_module_name(catalog, row->module) : nt_object_kind_name(row);
    return add_label(labels, identity, name, (struct nt_spot){.place = row->declared}, object);
}

uint32_t nt_label_object(struct nt_labels *labels, uint32_t object)
{
    if (labels->objects[object])
        return labels->objects[object];
    const uint32_t kind = labels->catalog->objects.items[object].kind;
    const bool known = kind != NT_OBJECT_UNKNOWN && kind <= NT_OBJECT_KERNEL;
    return labels->objects[object] = kind == NT_OBJECT_HEAP ? label_allocation(labels, object)
                                                            : label_named_object(labels, known ? object : 0);
}

uint32_t nt_label_region(struct nt_labels *labels, uint32_t region)
{
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_region *row = &catalog->regions.items[region];
    if (!region)
        return add_label(labels, (struct identity){REGION, {UINT64_MAX}}, "[outside regions]",
                         (struct nt_spot){0}, 0);
    if (row->role == NT_ROLE_OMP_IDLE)
        return add_label(labels, (struct identity){REGION, {row->role}}, "[idle workers]",
                         (struct nt_spot){0}, region);
    const struct nt_place *place = &catalog->places.items[row->place];
    const nt_string name = row->name ? row->name : row->kind;
    /* A place within the OpenMP runtime tells nothing of the construct. */
    const struct nt_spot spot =
        nt_place_is_in_system_library(place) ? (struct nt_spot){0} : (struct nt_spot){row->frame, row->place};
    const struct identity identity = {REGION, {row->role, name, line_key(nt_spot_place(catalog, spot))}};
    return add_label(labels, identity, nt_catalog_text(catalog, name), spot, region);
}

uint32_t nt_label_mpi_polling(struct nt_labels *labels)
{
    return add_label(labels, (struct identity){REGION, {UINT64_MAX, NT_RUNTIME_MPI}}, "[MPI polling]",
                     (struct nt_spot){0}, 0);
}

static enum nt_runtime find_runtime(const struct nt_catalog *catalog, uint32_t frame)
{
    for (struct nt_spot spot = nt_spot_innermost(catalog, frame);
         spot.frame && nt_spot_place(catalog, spot)->system; spot = nt_spot_caller(catalog, spot)) {
        const enum nt_runtime runtime =
            nt_runtime_of_code(nt_spot_module(catalog, spot), nt_spot_function(catalog, spot));
        if (runtime != NT_RUNTIME_NONE)
            return runtime;
    }
    return NT_RUNTIME_NONE;
}

enum nt_runtime nt_frame_runtime(struct nt_labels *labels, uint32_t frame)
{
    if (!labels->runtimes[frame])
        labels->runtimes[frame] = (uint8_t)(find_runtime(labels->catalog, frame) + 1);
    return (enum nt_runtime)(labels->runtimes[frame] - 1);
}

bool nt_region_is_folded(const struct nt_labels *labels, uint32_t region)
{
    const struct nt_region *row = &labels->catalog->regions.items[region];
    if (row->role != NT_ROLE_OMP_LOOP && row->role != NT_ROLE_OMP_SECTIONS && row->role != NT_ROLE_OMP_TASK)
        return false;
    const struct nt_place *place = &labels->catalog->places.items[row->place];
    return !nt_place_has_line(place) || place->system ||
           nt_map_find(&labels->parallel_lines, line_key(place));
}

uint32_t nt_label_context(struct nt_labels *labels, uint32_t context)
{
    if (labels->contexts[context])
        return labels->contexts[context];
    const struct nt_context *contexts = labels->catalog->contexts.items;
    uint32_t region = contexts[context].region;
    if (nt_region_is_folded(labels, region)) {
        uint32_t outer = contexts[context].parent;
        while (outer && labels->catalog->regions.items[contexts[outer].region].role != NT_ROLE_OMP_PARALLEL)
            outer = contexts[outer].parent;
        region = outer ? contexts[outer].region : region;
    }
    return labels->contexts[context] = nt_label_region(labels, region);
}
