#include "symbols/owners.h"

#include "base/text.h"
#include "symbols/callees.h"
#include "symbols/debug_types.h"
#include "symbols/demangle.h"

#include <string.h>

/* The block on its way out of a function. */
struct trail {
    char *name;  /* In that function; NULL before the site, and where the trail is lost. */
    size_t root; /* The bytes of `name` that the caller replaces, as the "m" of "m->data". */
    int outlet;
    const char *function; /* As the source spells it, but for template arguments. */
    bool constructor;
    bool through_library; /* As std::make_unique lies between a constructor and its owner. */
    bool ended;
};

static int outlet_of(const struct nt_call_site *call, Dwarf_Die *function, const char *variable,
                     bool in_field)
{
    if (call->source->fortran)
        return nt_fortran_outlet(call, variable);
    const int outlet = nt_debug_variable_outlet(function, variable, in_field);
    return outlet == NT_OUTLET_NONE && nt_c_returns(call, variable) ? NT_OUTLET_RESULT : outlet;
}

static void find_outlet(struct trail *trail, const struct nt_call_site *call, Dwarf_Die *function)
{
    const char *variable = trail->name + strspn(trail->name, "(*");
    const size_t length = strcspn(variable, ".-%[()");
    char *root = nt_text_format("%.*s", (int)length, variable);
    trail->outlet = outlet_of(call, function, root, variable[length]);
    nt_free(root);
    trail->root = trail->outlet == NT_OUTLET_THIS
                      ? 0
                      : (size_t)(variable - trail->name) + length + (variable[length] == ')');
}

static void rename_root(struct trail *trail, struct nt_phrase owner)
{
    const char *rest = trail->name + trail->root, *joint = "";
    if (!trail->root) {
        joint = nt_token_is(owner.end, "->") ? "->" : ".";
    } else if (nt_token_is(owner.first - 1, "&") && nt_text_starts_with(rest, "->")) {
        joint = ".";
        rest += strlen("->");
    }
    char *name = nt_tokens_join(owner.first, owner.end);
    nt_text_append(&name, "%s%s", joint, rest);
    nt_free(trail->name);
    trail->name = name;
}

/* A tail call or a macro can put another function at the position than the one that the block came from. */
static bool is_called(const struct trail *trail, const struct nt_token *name)
{
    const size_t length = trail->function ? strcspn(trail->function, "<") : 0;
    return name && length && strlen(name->text) == length && memcmp(name->text, trail->function, length) == 0;
}

/* Empty if the caller has no name for it either; then @p onward is how it hands the block on, if it does. */
static struct nt_phrase owner_in_c(const struct trail *trail, const struct nt_call_site *call,
                                   bool in_constructor, int *onward)
{
    const struct nt_token *name = nt_c_called_name(call);
    const bool called = is_called(trail, name);
    struct nt_phrase owner = {0};
    if (trail->outlet >= 0) {
        owner = called || trail->constructor ? nt_c_argument(call, (size_t)trail->outlet) : owner;
    } else if (trail->outlet == NT_OUTLET_THIS && !trail->constructor) {
        owner = called ? nt_c_receiver(call) : owner;
        *onward = called && !nt_token_is(name - 1, ". ->") ? NT_OUTLET_THIS : NT_OUTLET_NONE;
    } else if (called && trail->constructor && in_constructor && nt_token_is(name - 1, ": ,")) {
        *onward = NT_OUTLET_THIS; /* A base class. */
    } else if (called || trail->constructor) {
        owner = nt_c_variable(call);
        owner = !owner.first && trail->constructor ? nt_c_declared(call) : owner;
        *onward = nt_c_returns(call, NULL) ? NT_OUTLET_RESULT : NT_OUTLET_NONE;
    }
    if (owner.first && nt_token_is(owner.first, "this")) {
        *onward = trail->root ? NT_OUTLET_NONE : NT_OUTLET_THIS;
        return (struct nt_phrase){0};
    }
    return owner;
}

/* Gives whether the block still has a name. */
static bool enter_caller(struct trail *trail, const struct nt_call_site *call, struct nt_scope *scope)
{
    if (!call->source || !scope->has_die || trail->outlet == NT_OUTLET_NONE)
        return false;
    int onward = NT_OUTLET_NONE;
    const struct nt_phrase owner =
        call->source->fortran
            ? nt_fortran_owner(call)
            : owner_in_c(trail, call, scope->name && nt_is_constructor(scope->name), &onward);
    trail->outlet = onward;
    if (owner.first) {
        rename_root(trail, owner);
        find_outlet(trail, call, &scope->die);
    }
    return owner.first || onward != NT_OUTLET_NONE;
}

static void visit(struct trail *trail, struct nt_namer *namer, struct nt_allocation_site *site,
                  struct nt_place *place)
{
    if (!trail->name && (place->system || place->wrapper))
        return;
    if (place->system) {
        trail->through_library = true;
        if (!trail->constructor || trail->outlet != NT_OUTLET_THIS || site->binary->system)
            trail->outlet = NT_OUTLET_NONE;
        return;
    }
    trail->ended = !trail->name && !place->variable;
    if (trail->ended)
        return;
    struct nt_scope *scope = &site->scopes->items[site->depth];
    site->inner = (struct nt_inner_call){trail->through_library ? NT_CALLEE_CONTAINER : NT_CALLEE_ALLOCATOR,
                                         NT_MAX(trail->outlet, NT_OUTLET_RESULT), false};
    const bool followed = !trail->name || trail->outlet != NT_OUTLET_NONE;
    const struct nt_call_site call = followed ? nt_site_in_source(site) : (struct nt_call_site){0};
    if (trail->name) {
        trail->ended = !enter_caller(trail, &call, scope);
        place->variable = trail->ended ? 0 : nt_catalog_intern(namer->catalog, trail->name);
    } else {
        trail->name = nt_text_copy(nt_catalog_text(namer->catalog, place->variable));
        if (call.source && scope->has_die)
            find_outlet(trail, &call, &scope->die);
    }
    trail->function = scope->has_die ? dwarf_diename(&scope->die) : NULL;
    trail->constructor = scope->name && nt_is_constructor(scope->name);
    trail->through_library = false;
}

/* Gives the frame's place, with the names that the trail has in it. */
static uint32_t visit_frame(struct trail *trail, struct nt_namer *namer, struct nt_site_cache *cache,
                            const struct nt_frame *frame)
{
    nt_scopes scopes = {0};
    struct nt_allocation_site site = {.cache = cache,
                                      .binary = nt_namer_binary(namer, frame->module),
                                      .address = frame->offset,
                                      .scopes = &scopes};
    nt_namer_scopes(namer, site.binary, frame->offset, &scopes);
    struct nt_place *places = nt_alloc(scopes.count, sizeof *places);
    uint32_t row = frame->place;
    for (site.depth = 0; site.depth < scopes.count; site.depth++) {
        places[site.depth] = namer->catalog->places.items[row];
        row = places[site.depth].inlined_into;
        scopes.items[site.depth].position.line = places[site.depth].line; /* It may have been corrected. */
        if (!trail->ended)
            visit(trail, namer, &site, &places[site.depth]);
    }
    for (size_t i = scopes.count; i-- > 0;) {
        places[i].inlined_into = row;
        row = nt_namer_add_place(namer, &places[i]);
    }
    nt_free(places);
    NT_VEC_FREE(&scopes);
    return row;
}

uint32_t nt_name_owners(struct nt_namer *namer, struct nt_site_cache *cache, uint32_t innermost)
{
    struct nt_catalog *catalog = namer->catalog;
    struct trail trail = {.outlet = NT_OUTLET_NONE};
    NT_VEC(struct nt_frame) stack = {0};
    size_t changed = 0;
    for (uint32_t row = innermost; row && !trail.ended; row = catalog->frames.items[row].caller) {
        struct nt_frame frame = catalog->frames.items[row];
        frame.place = visit_frame(&trail, namer, cache, &frame);
        *NT_VEC_PUSH(&stack) = frame;
        changed = frame.place == catalog->frames.items[row].place ? changed : stack.count;
    }
    uint32_t outer = changed ? stack.items[changed - 1].caller : innermost;
    outer = nt_namer_add_stack(namer, stack.items, changed, outer);
    NT_VEC_FREE(&stack);
    nt_free(trail.name);
    return outer;
}
