#include "symbols/symbols.h"

#include "symbols/allocations.h"
#include "symbols/regions.h"
#include "symbols/tail_calls.h"

#include <string.h>

/* Many frames share an address and differ only in their callers. */
static void name_frames(struct nt_namer *namer)
{
    struct nt_catalog *catalog = namer->catalog;
    struct nt_map *places = nt_alloc(catalog->modules.count, sizeof *places);
    nt_scopes scopes = {0};
    for (size_t i = 1; i < catalog->frames.count; i++) {
        struct nt_frame *frame = &catalog->frames.items[i];
        uint64_t *place = nt_map_insert(&places[frame->module], frame->offset);
        if (!*place) {
            struct nt_binary *binary = nt_namer_binary(namer, frame->module);
            nt_namer_scopes(namer, binary, frame->offset, &scopes);
            *place = nt_namer_add_scopes(namer, binary, &scopes);
        }
        frame->place = (uint32_t)*place;
    }
    NT_VEC_FREE(&scopes);
    for (size_t i = 0; i < catalog->modules.count; i++)
        nt_map_free(&places[i]);
    nt_free(places);
}

static uint32_t declaration_of(struct nt_namer *namer, const struct nt_object *object)
{
    struct nt_binary *binary = nt_namer_binary(namer, object->module);
    struct nt_debug_info *info = nt_binary_debug_info(binary);
    const bool thread_local = object->kind == NT_OBJECT_THREAD_LOCAL;
    const char *name = nt_catalog_text(namer->catalog, object->name);
    Dwarf_Die die;
    /* A name with a dot after its space is a section's, which merely starts where some variable does. */
    if (!info || strstr(name, " .") || !nt_debug_info_static(info, name, object->offset, thread_local, &die))
        return 0;
    const struct nt_scope scope = {.position = nt_debug_info_declaration(info, &die)};
    const struct nt_place place = nt_namer_describe(namer, binary, &scope);
    return place.file && place.line ? nt_namer_add_place(namer, &place) : 0;
}

void nt_symbols_name_with(struct nt_namer *namer)
{
    nt_restore_tail_calls(namer);
    name_frames(namer);
    nt_name_regions(namer);
    nt_name_allocations(namer);
    NT_VEC_EACH (object, &namer->catalog->objects)
        if (object->name && (object->kind == NT_OBJECT_STATIC || object->kind == NT_OBJECT_THREAD_LOCAL))
            object->declared = declaration_of(namer, object);
}

void nt_symbols_name_catalog(struct nt_catalog *catalog)
{
    struct nt_namer namer;
    nt_namer_init(&namer, catalog);
    nt_symbols_name_with(&namer);
    nt_namer_deinit(&namer);
}
