#include "symbols/call_line.h"

#include "base/text.h"
#include "symbols/control_flow.h"
#include "symbols/demangle.h"

#include <string.h>

/* What the scope at @p depth calls, inlined or by @p call, without its module; for nt_free(). */
static char *called_procedure(const nt_scopes *scopes, size_t depth, const struct nt_instruction *call)
{
    const char *symbol = depth ? scopes->items[depth - 1].name : call->callee.name;
    char *whole = nt_demangle(symbol ? symbol : "", true), *colon = strrchr(whole, ':');
    char *name = nt_text_copy(colon ? colon + 1 : whole);
    nt_free(whole);
    return name;
}

/* Whether @p other stands for one of the site's CALL statements of @p name. If inlined, it must do what @p
 * own does. */
static bool stands_for_call(const struct nt_allocation_site *site, const struct nt_instruction *own,
                            const struct nt_instruction *other, const char *name)
{
    const bool same_callee = strcmp(other->callee.name, own->callee.name) == 0;
    if (!same_callee && !strstr(other->callee.name, name))
        return false;
    nt_scopes scopes = {0};
    nt_debug_info_scopes(nt_binary_debug_info(site->binary), other->address, &scopes);
    size_t depth = 0;
    while (depth < scopes.count && scopes.items[depth].die.addr != site->scopes->items[site->depth].die.addr)
        depth++;
    bool stands = depth < scopes.count && (depth == 0 || same_callee);
    char *callee = stands ? called_procedure(&scopes, depth, other) : NULL;
    stands = stands && nt_text_starts_with(callee, name);
    nt_free(callee);
    NT_VEC_FREE(&scopes);
    return stands;
}

static int ordinal_among_calls(const struct nt_allocation_site *site, const struct nt_instruction *call,
                               const struct nt_fortran_calls *calls)
{
    const struct nt_function *function = &site->cache->function;
    const struct nt_instruction *all = function->instructions.items;
    bool *marked = nt_alloc(function->instructions.count, sizeof *marked);
    for (size_t i = 0; i < function->instructions.count; i++)
        marked[i] = all[i].control == NT_CONTROL_CALL && stands_for_call(site, call, &all[i], calls->name);
    const uint32_t index = (uint32_t)(call - all);
    const int ordinal = marked[index] ? nt_function_ordinal(function, marked, index, calls->lines.count) : -1;
    nt_free(marked);
    return ordinal;
}

void nt_site_correct_line(const struct nt_allocation_site *site)
{
    struct nt_scope *scope = &site->scopes->items[site->depth];
    if (!scope->fortran)
        return;
    const struct nt_call_site source = nt_site_in_source(site);
    if (!source.function_line || !source.source->fortran || nt_fortran_line_is_certain(&source))
        return;
    const struct nt_instruction *call = nt_site_call(site);
    if (!call)
        return;
    char *callee = called_procedure(site->scopes, site->depth, call);
    struct nt_fortran_calls calls = {0};
    nt_fortran_list_calls(&source, callee, &calls);
    const int ordinal = calls.lines.count ? ordinal_among_calls(site, call, &calls) : -1;
    if (ordinal >= 0)
        scope->position.line = calls.lines.items[ordinal];
    NT_VEC_FREE(&calls.lines);
    nt_free(callee);
}
