#include "query/spot.h"

#include "base/text.h"
#include "query/match.h"

#include <inttypes.h>
#include <string.h>

struct nt_spot nt_spot_innermost(const struct nt_catalog *catalog, uint32_t frame)
{
    return (struct nt_spot){frame, catalog->frames.items[frame].place};
}

struct nt_spot nt_spot_caller(const struct nt_catalog *catalog, struct nt_spot spot)
{
    const uint32_t outer = nt_spot_place(catalog, spot)->inlined_into;
    return outer ? (struct nt_spot){spot.frame, outer}
                 : nt_spot_innermost(catalog, catalog->frames.items[spot.frame].caller);
}

struct nt_spot nt_spot_of_function(const struct nt_catalog *catalog, uint32_t frame)
{
    struct nt_spot spot = nt_spot_innermost(catalog, frame);
    while (nt_spot_place(catalog, spot)->system && nt_spot_place(catalog, spot)->inlined_into)
        spot = nt_spot_caller(catalog, spot);
    return spot;
}

struct nt_spot nt_spot_of_line(const struct nt_catalog *catalog, uint32_t frame)
{
    const struct nt_spot spot = nt_spot_of_function(catalog, frame);
    return nt_spot_place(catalog, spot)->system ? nt_spot_innermost(catalog, frame) : spot;
}

struct nt_spot nt_spot_of_user(const struct nt_catalog *catalog, uint32_t frame)
{
    const struct nt_spot innermost = nt_spot_innermost(catalog, frame);
    for (struct nt_spot spot = innermost; spot.frame; spot = nt_spot_caller(catalog, spot))
        if (!nt_spot_place(catalog, spot)->system)
            return spot;
    return innermost;
}

/** Whether it is named like "Vec::Vec" or "geometry::Vec<double>::Vec". */
static bool is_constructor(const char *function)
{
    const char *colon = strrchr(function, ':');
    const size_t length = colon ? strcspn(colon + 1, "<") : 0;
    for (const char *at = function; length > 0 && at + length < colon; at++)
        if ((at == function || at[-1] == ':') && strncmp(at, colon + 1, length) == 0 &&
            strchr("<:", at[length]))
            return true;
    return false;
}

struct nt_spot nt_spot_of_touch(const struct nt_catalog *catalog, uint32_t frame, struct nt_spot site)
{
    const struct nt_spot user = nt_spot_of_user(catalog, frame);
    const struct nt_place *allocation = nt_spot_place(catalog, site);
    if (!nt_place_has_line(allocation) || !is_constructor(nt_spot_function(catalog, user)))
        return user;
    for (struct nt_spot spot = user; spot.frame; spot = nt_spot_caller(catalog, spot)) {
        const struct nt_place *place = nt_spot_place(catalog, spot);
        if (place->file == allocation->file && place->line == allocation->line)
            return spot;
    }
    return user;
}

struct nt_spot nt_spot_of_loop(const struct nt_catalog *catalog, uint32_t frame)
{
    struct nt_spot outermost = nt_spot_of_user(catalog, frame);
    for (struct nt_spot spot = outermost; nt_spot_place(catalog, spot)->inlined_into;) {
        spot = nt_spot_caller(catalog, spot);
        if (!nt_spot_place(catalog, spot)->system && nt_place_has_line(nt_spot_place(catalog, spot)))
            outermost = spot;
    }
    return outermost;
}

static bool is_named(const struct nt_patterns *patterns, const char *function)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (nt_match_function(patterns->items[i], function))
            return true;
    return false;
}

struct nt_spot nt_spot_of_site(const struct nt_catalog *catalog, uint32_t frame,
                               const struct nt_wrapper_rules *rules)
{
    const struct nt_spot innermost = nt_spot_innermost(catalog, frame);
    struct nt_spot last_wrapper = {0}, first_system = {0};
    for (struct nt_spot spot = innermost; spot.frame; spot = nt_spot_caller(catalog, spot)) {
        const struct nt_place *place = nt_spot_place(catalog, spot);
        const char *function = nt_spot_function(catalog, spot);
        const bool wrapper = place->wrapper || is_named(&rules->wrappers, function);
        if (is_named(&rules->not_wrappers, function) || (!place->system && !wrapper))
            return spot;
        if (!place->system)
            last_wrapper = spot;
        else if (!wrapper && !first_system.frame)
            first_system = spot;
    }
    if (last_wrapper.frame)
        return last_wrapper;
    return first_system.frame ? first_system : innermost;
}

const char *nt_spot_function(const struct nt_catalog *catalog, struct nt_spot spot)
{
    return nt_catalog_text(catalog, nt_spot_place(catalog, spot)->function);
}

const char *nt_module_name(const struct nt_catalog *catalog, uint32_t module)
{
    switch (catalog->modules.items[module].kind) {
    case NT_MODULE_VDSO:
        return "[vdso]";
    case NT_MODULE_VSYSCALL:
        return "[vsyscall]";
    case NT_MODULE_KERNEL:
        return "[kernel]";
    case NT_MODULE_GENERATED:
        return "[generated]";
    default:
        return nt_path_base(nt_catalog_text(catalog, catalog->modules.items[module].path));
    }
}

const char *nt_spot_module(const struct nt_catalog *catalog, struct nt_spot spot)
{
    return nt_module_name(catalog, catalog->frames.items[spot.frame].module);
}

char *nt_spot_address(const struct nt_catalog *catalog, struct nt_spot spot)
{
    if (!spot.frame)
        return nt_text_copy("unknown");
    const char *module = nt_spot_module(catalog, spot);
    return nt_text_format("%s%s0x%" PRIx64, module, *module ? "+" : "",
                          catalog->frames.items[spot.frame].offset);
}

char *nt_spot_text(const struct nt_catalog *catalog, struct nt_spot spot)
{
    const struct nt_place *place = nt_spot_place(catalog, spot);
    if (nt_place_has_line(place))
        return nt_text_format("%s:%" PRIu32, nt_path_base(nt_catalog_text(catalog, place->file)),
                              place->line);
    return place->function ? nt_text_copy(nt_spot_function(catalog, spot)) : nt_spot_address(catalog, spot);
}
