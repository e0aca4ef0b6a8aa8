#include "symbols/namer.h"

#include "base/text.h"
#include "symbols/code.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/system_code.h"

#include <string.h>

void nt_namer_init(struct nt_namer *namer, struct nt_catalog *catalog)
{
    *namer = (struct nt_namer){
        .catalog = catalog,
        .binaries = nt_alloc(catalog->modules.count, sizeof(struct nt_binary *)),
        .first_place = catalog->places.count,
    };
}

void nt_namer_deinit(struct nt_namer *namer)
{
    for (size_t i = 0; i < namer->catalog->modules.count; i++)
        nt_binary_close(namer->binaries[i]);
    nt_free(namer->binaries);
    nt_interner_free(&namer->places);
    nt_interner_free(&namer->raw_names);
    NT_VEC_FREE(&namer->names);
}

uint32_t nt_namer_add_module(struct nt_namer *namer, const struct nt_module *module)
{
    const uint32_t row = (uint32_t)namer->catalog->modules.count;
    *NT_VEC_PUSH(&namer->catalog->modules) = *module;
    namer->binaries = nt_resize(namer->binaries, row + 1, sizeof(struct nt_binary *));
    namer->binaries[row] = NULL;
    return row;
}

struct nt_binary *nt_namer_binary(struct nt_namer *namer, uint32_t module)
{
    if (!namer->binaries[module])
        namer->binaries[module] = nt_binary_open(namer->catalog, module);
    return namer->binaries[module];
}

static const char *stub_name(struct nt_namer *namer, struct nt_binary *binary, uint64_t address)
{
    const char *target = nt_code_stub_target(binary, address);
    if (!target)
        return NULL;
    char *plain = nt_demangle(target, false), *name = nt_text_format("PLT stub of %s", plain);
    const nt_string kept = nt_catalog_intern(namer->catalog, name);
    nt_free(plain);
    nt_free(name);
    return nt_catalog_text(namer->catalog, kept);
}

/* Whether the code from @p start to @p end holds the address @p target, absolute or relative to itself. */
static bool refers_to(const struct nt_binary *binary, uint64_t start, uint64_t end, uint64_t target)
{
    size_t size;
    const uint8_t *bytes = nt_elf_bytes(binary->elf, start, &size);
    uint32_t word;
    for (size_t at = 0; at + sizeof word <= NT_MIN(size, end - start); at++) {
        memcpy(&word, bytes + at, sizeof word);
        if (word == target || word == (uint32_t)(target - (start + at + sizeof word)))
            return true;
    }
    return false;
}

/* Clang puts a function's outlined bodies right after it. */
static const char *parent_of_body(struct nt_binary *binary, const struct nt_symbol *body)
{
    const struct nt_symbol_table *table = nt_binary_symbols(binary, NT_SYMBOL_CODE);
    const struct nt_span *first = table->spans.all.items, *span = nt_spans_find(&table->spans, body->value);
    while (span > first && nt_is_anonymous_outlined(table->symbols.items[span->item].name))
        span--;
    const char *parent = table->symbols.items[span->item].name;
    return refers_to(binary, span->start, body->value, body->value) ? parent : body->name;
}

/* DWARF gives local C++ functions, and clones of Fortran's module procedures, only their plain names. */
static bool is_fuller_name(const char *symbol, const char *name)
{
    return !name || (!nt_text_starts_with(name, "_Z") &&
                     (nt_text_starts_with(symbol, "_Z") || strstr(symbol, "_MOD_")));
}

void nt_namer_scopes(struct nt_namer *namer, struct nt_binary *binary, uint64_t address, nt_scopes *scopes)
{
    scopes->count = 0;
    struct nt_debug_info *info = nt_binary_debug_info(binary);
    if (info)
        nt_debug_info_scopes(info, address, scopes);
    if (!scopes->count)
        NT_VEC_PUSH(scopes)->fortran = binary->fortran;
    struct nt_scope *whole = &scopes->items[scopes->count - 1];
    const struct nt_symbol *symbol = nt_symbol_table_find(nt_binary_symbols(binary, NT_SYMBOL_CODE), address);
    if (symbol && is_fuller_name(symbol->name, whole->name))
        whole->name = nt_is_anonymous_outlined(symbol->name) ? parent_of_body(binary, symbol) : symbol->name;
    if (!whole->name)
        whole->name = stub_name(namer, binary, address);
    uint64_t start, end;
    if (!whole->name && binary->system && nt_code_bounds(binary, address, &start, &end))
        whole->name = nt_binary_implemented(binary, start);
}

static nt_string function_name(struct nt_namer *namer, const struct nt_binary *binary,
                               const struct nt_scope *scope)
{
    if (!scope->name || !*scope->name || binary->module.kind == NT_MODULE_GENERATED)
        return nt_catalog_intern(namer->catalog, scope->name);
    bool added;
    const uint32_t id = nt_interner_add(&namer->raw_names, scope->name, strlen(scope->name), &added);
    if (added) {
        char *name = nt_demangle(scope->name, scope->fortran);
        *NT_VEC_PUSH(&namer->names) = nt_catalog_intern(namer->catalog, name);
        nt_free(name);
    }
    return namer->names.items[id - 1];
}

struct nt_place nt_namer_describe(struct nt_namer *namer, const struct nt_binary *binary,
                                  const struct nt_scope *scope)
{
    const char *file = scope->position.file ? scope->position.file : "";
    const nt_string function = function_name(namer, binary, scope);
    return (struct nt_place){
        .function = function,
        .file = nt_catalog_intern(namer->catalog, file),
        .line = scope->position.line,
        .system = binary->system || nt_is_system_function(nt_catalog_text(namer->catalog, function), file),
    };
}

uint32_t nt_namer_add_place(struct nt_namer *namer, const struct nt_place *place)
{
    const uint32_t key[] = {place->function, place->file,   place->line,   place->inlined_into,
                            place->variable, place->system, place->wrapper};
    bool added;
    const uint32_t id = nt_interner_add(&namer->places, key, sizeof key, &added);
    if (added)
        *NT_VEC_PUSH(&namer->catalog->places) = *place;
    return (uint32_t)namer->first_place + id - 1;
}

uint32_t nt_namer_add_scopes(struct nt_namer *namer, const struct nt_binary *binary, const nt_scopes *scopes)
{
    uint32_t row = 0;
    for (size_t i = scopes->count; i-- > 0;) {
        struct nt_place place = nt_namer_describe(namer, binary, &scopes->items[i]);
        place.inlined_into = row;
        row = nt_namer_add_place(namer, &place);
    }
    return row;
}

uint32_t nt_namer_add_stack(struct nt_namer *namer, const struct nt_frame *frames, size_t count,
                            uint32_t caller)
{
    while (count--) {
        struct nt_frame frame = frames[count];
        frame.caller = caller;
        caller = (uint32_t)namer->catalog->frames.count;
        *NT_VEC_PUSH(&namer->catalog->frames) = frame;
    }
    return caller;
}
