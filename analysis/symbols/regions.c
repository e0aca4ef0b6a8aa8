#include "symbols/regions.h"

#include "base/text.h"
#include "symbols/callees.h"
#include "symbols/tail_calls.h"

#include <inttypes.h>

enum {
    LARGEST_DECODED = 512 << 10,
    /* Instructions between the loading of an outlined body's address and the call that takes it. */
    ARGUMENT_REACH = 48,
};

/* Where a construct is best looked up. */
struct construct {
    uint64_t address;
    bool is_body; /* The first byte of its outlined body. */
};

/* GCC often gives its call of the runtime the line of some statement nearby, but the body the directive's. */
static struct construct construct_of_call(struct nt_binary *binary, const struct nt_function *function,
                                          const struct nt_instruction *call)
{
    const char *callee = nt_code_callee(binary, call).name;
    const bool takes_body = nt_forks_team(callee) && nt_text_starts_with(callee, "GOMP_");
    const struct nt_instruction *load = call;
    uint8_t holder = NT_RDI;
    while (takes_body && load > function->instructions.items && call - load < ARGUMENT_REACH) {
        const struct nt_operand *to = &(--load)->operands[0], *from = to + 1;
        if (to->kind != NT_OPERAND_REGISTER || to->base != holder || !to->written)
            continue;
        if ((from->absolute || from->kind == NT_OPERAND_IMMEDIATE) &&
            nt_code_starts_function(binary, (uint64_t)from->value))
            return (struct construct){(uint64_t)from->value, true};
        if (load->mnemonic != ZYDIS_MNEMONIC_MOV || from->kind != NT_OPERAND_REGISTER)
            break;
        holder = from->base;
    }
    return (struct construct){call->address, false};
}

static bool is_entry_for(struct nt_callee callee, const void *context)
{
    const struct nt_region *region = context;
    return nt_is_openmp_entry(callee.name) &&
           nt_forks_team(callee.name) == (region->role == NT_ROLE_OMP_PARALLEL);
}

static struct construct find_construct(struct nt_binary *binary, const struct nt_region *region,
                                       uint64_t address)
{
    if (nt_code_starts_function(binary, address))
        return (struct construct){address, true};
    uint64_t jumps[NT_MOST_TAIL_CALLS];
    const size_t count = nt_find_tail_calls(binary, address, is_entry_for, region, jumps);
    struct construct construct = {count ? jumps[count - 1] : address, false};
    struct nt_function function;
    if (region->role != NT_ROLE_OMP_PARALLEL || binary->system ||
        !nt_function_decode(&function, binary, construct.address, LARGEST_DECODED))
        return construct;
    const struct nt_instruction *call = nt_function_at(&function, construct.address);
    if (call)
        construct = construct_of_call(binary, &function, call);
    nt_function_free(&function);
    return construct;
}

static uint32_t construct_place(struct nt_namer *namer, const struct nt_region *region)
{
    const struct nt_frame *frame = &namer->catalog->frames.items[region->frame];
    struct nt_binary *binary = nt_namer_binary(namer, frame->module);
    const struct construct construct = find_construct(binary, region, frame->offset);
    nt_scopes scopes = {0};
    nt_namer_scopes(namer, binary, construct.address, &scopes);
    struct nt_debug_info *info = nt_binary_debug_info(binary);
    if (construct.is_body) {
        scopes.items[0] = scopes.items[scopes.count - 1];
        scopes.count = 1;
        const struct nt_position entry =
            info ? nt_debug_info_entry(info, construct.address) : (struct nt_position){0};
        if (entry.line)
            scopes.items[0].position = entry;
    }
    const uint32_t place = nt_namer_add_scopes(namer, binary, &scopes);
    NT_VEC_FREE(&scopes);
    return place;
}

static char *describe(const struct nt_catalog *catalog, const struct nt_region *region)
{
    const struct nt_frame *frame = &catalog->frames.items[region->frame];
    const struct nt_place *place = &catalog->places.items[region->place];
    const char *kind = nt_catalog_text(catalog, region->kind);
    const char *function = nt_catalog_text(catalog, place->function), *gap = *function ? " " : "";
    if (place->file && place->line)
        return nt_text_format("%s%s%s %s:%" PRIu32, kind, gap, function,
                              nt_path_base(nt_catalog_text(catalog, place->file)), place->line);
    const char *module = nt_path_base(nt_catalog_text(catalog, catalog->modules.items[frame->module].path));
    return nt_text_format("%s%s%s %s%s0x%" PRIx64, kind, gap, function, module, *module ? "+" : "",
                          frame->offset);
}

void nt_name_regions(struct nt_namer *namer)
{
    struct nt_catalog *catalog = namer->catalog;
    NT_VEC_EACH (region, &catalog->regions) {
        region->name = region->kind;
        if (!nt_role_is_openmp(region->role) || !region->frame)
            continue;
        region->place = construct_place(namer, region);
        if (nt_place_is_in_system_library(&catalog->places.items[region->place]))
            continue;
        char *name = describe(catalog, region);
        region->name = nt_catalog_intern(catalog, name);
        nt_free(name);
    }
}
