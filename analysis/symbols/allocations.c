#include "symbols/allocations.h"

#include "base/text.h"
#include "symbols/allocation_site.h"
#include "symbols/call_line.h"
#include "symbols/callees.h"
#include "symbols/owners.h"
#include "symbols/system_code.h"

/* How far the walk up a stack has come. */
struct progress {
    struct nt_inner_call inner;
    int call_outlet; /* In registers, of the function of the last frame. */
    /* The user's places so far that are not wrappers. One past the first is judged too, since a report can be
     * told to look through that one. */
    uint32_t sites;
};

enum {
    SITES_JUDGED = 2
};

struct judged {
    uint32_t place;
    struct progress after;
};

struct walker {
    struct nt_namer *namer;
    struct nt_site_cache cache;
    nt_scopes scopes;
    struct nt_interner questions; /* Many stacks pass through one call. */
    NT_VEC(struct judged) answers;
    struct nt_map claims; /* By frame: whether its place comes from a stack whose block passed through it. */
};

static struct nt_inner_call system_callee(const char *function, const char *file)
{
    const bool container = nt_is_container_function(function, file);
    if (nt_text_starts_with(function, "operator new") || (!container && nt_suggests_allocation(function)))
        return (struct nt_inner_call){NT_CALLEE_ALLOCATOR, NT_OUTLET_NONE, false};
    if (nt_text_ends_with(function, "operator[]"))
        return (struct nt_inner_call){NT_CALLEE_SUBSCRIPT, NT_OUTLET_RESULT, false};
    return (struct nt_inner_call){container ? NT_CALLEE_CONTAINER : NT_CALLEE_OTHER, NT_OUTLET_RESULT, false};
}

static void judge_place(struct walker *walker, struct nt_allocation_site *site, struct nt_place *place,
                        struct progress *progress)
{
    struct nt_catalog *catalog = walker->namer->catalog;
    if (place->system) {
        progress->inner =
            system_callee(nt_catalog_text(catalog, place->function), nt_catalog_text(catalog, place->file));
        return;
    }
    if (progress->sites >= SITES_JUDGED)
        return;
    const int known = nt_site_call_outlet(site);
    site->call_outlet = NT_MAX(NT_MAX(known, progress->call_outlet), NT_OUTLET_RESULT);
    site->inner = progress->inner;
    if (site->inner.outlet == NT_OUTLET_NONE || (site->depth == 0 && known != NT_OUTLET_NONE))
        site->inner = (struct nt_inner_call){NT_CALLEE_ALLOCATOR, site->call_outlet, true};
    char *variable = nt_site_variable(site);
    place->variable = nt_catalog_intern(catalog, variable);
    nt_free(variable);
    place->wrapper = nt_site_is_wrapper(site, &progress->inner);
    if (!place->wrapper) {
        progress->sites++;
        progress->inner = (struct nt_inner_call){NT_CALLEE_ALLOCATOR, NT_OUTLET_RESULT, false};
    }
}

/* The outlet, in registers, of the function that @p place is the outermost of. */
static int outlet_in_registers(const struct nt_allocation_site *site, const struct nt_place *place,
                               struct nt_inner_call inner)
{
    if (!place->wrapper)
        return NT_OUTLET_NONE;
    return inner.outlet < 0 || inner.counts_registers ? inner.outlet : nt_site_outlet_by_code(site);
}

static struct judged judge_frame(struct walker *walker, const struct nt_frame *frame,
                                 struct progress progress)
{
    struct nt_allocation_site site = {.cache = &walker->cache,
                                      .binary = nt_namer_binary(walker->namer, frame->module),
                                      .address = frame->offset,
                                      .scopes = &walker->scopes};
    nt_namer_scopes(walker->namer, site.binary, frame->offset, &walker->scopes);
    const size_t count = walker->scopes.count;
    struct nt_place *places = nt_alloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        site.depth = i;
        nt_site_correct_line(&site);
        places[i] = nt_namer_describe(walker->namer, site.binary, &walker->scopes.items[i]);
        judge_place(walker, &site, &places[i], &progress);
    }
    progress.call_outlet = outlet_in_registers(&site, &places[count - 1], progress.inner);
    uint32_t row = 0;
    for (size_t i = count; i-- > 0;) {
        places[i].inlined_into = row;
        row = nt_namer_add_place(walker->namer, &places[i]);
    }
    nt_free(places);
    return (struct judged){row, progress};
}

static void walk_stack(struct walker *walker, uint32_t innermost)
{
    struct progress progress = {{NT_CALLEE_ALLOCATOR, NT_OUTLET_NONE, false}, NT_OUTLET_NONE, 0};
    struct nt_frame *frames = walker->namer->catalog->frames.items;
    for (uint32_t row = innermost; row && progress.sites < SITES_JUDGED; row = frames[row].caller) {
        struct nt_frame *frame = &frames[row];
        const int64_t question[] = {
            frame->module,        (int64_t)frame->offset,          progress.inner.kind, progress.inner.outlet,
            progress.call_outlet, progress.inner.counts_registers, progress.sites};
        bool added;
        const uint32_t id = nt_interner_add(&walker->questions, question, sizeof question, &added);
        if (added)
            *NT_VEC_PUSH(&walker->answers) = judge_frame(walker, frame, progress);
        const struct judged *judged = &walker->answers.items[id - 1];
        /* Stacks share frames. What one shows of a block must not give way to another's scratch memory. */
        const bool informed = progress.sites == 0 && progress.inner.kind != NT_CALLEE_OTHER;
        uint64_t *claimed = nt_map_insert(&walker->claims, row);
        if (informed || !*claimed)
            frame->place = judged->place;
        *claimed |= informed;
        progress = judged->after;
    }
}

static bool holds_site(const struct nt_catalog *catalog, const struct nt_frame *frame)
{
    for (uint32_t row = frame->place; row; row = catalog->places.items[row].inlined_into)
        if (!catalog->places.items[row].system && !catalog->places.items[row].wrapper)
            return true;
    return false;
}

/* Beyond the body of an OpenMP construct, a stack only tells which thread ran it. Cut there, what a team
 * allocates at one line is one object, rather than one for its first thread and one for the others. */
static uint32_t stack_within_team(struct nt_namer *namer, uint32_t innermost)
{
    const struct nt_catalog *catalog = namer->catalog;
    NT_VEC(struct nt_frame) stack = {0};
    size_t kept = 0;
    bool in_team = false;
    for (uint32_t row = innermost; row && !in_team; row = catalog->frames.items[row].caller) {
        const struct nt_frame *frame = &catalog->frames.items[row];
        const char *path = nt_catalog_text(catalog, catalog->modules.items[frame->module].path);
        const char *function = nt_catalog_text(catalog, catalog->places.items[frame->place].function);
        *NT_VEC_PUSH(&stack) = *frame;
        if (holds_site(catalog, frame))
            kept = stack.count;
        else
            in_team = kept && nt_runtime_of_code(path, function) == NT_RUNTIME_OPENMP;
    }
    const uint32_t cut = in_team ? nt_namer_add_stack(namer, stack.items, kept, 0) : innermost;
    NT_VEC_FREE(&stack);
    return cut;
}

void nt_name_allocations(struct nt_namer *namer)
{
    struct walker walker = {.namer = namer};
    NT_VEC_EACH (object, &namer->catalog->objects)
        if (object->kind == NT_OBJECT_HEAP)
            walk_stack(&walker, object->frame);
    NT_VEC_EACH (object, &namer->catalog->objects)
        if (object->kind == NT_OBJECT_HEAP)
            object->frame = nt_name_owners(namer, &walker.cache, stack_within_team(namer, object->frame));
    nt_site_cache_free(&walker.cache);
    NT_VEC_FREE(&walker.scopes);
    nt_interner_free(&walker.questions);
    NT_VEC_FREE(&walker.answers);
    nt_map_free(&walker.claims);
}
