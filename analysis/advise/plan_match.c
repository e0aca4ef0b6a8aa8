#include "advise/plan_match.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/** Blanks do not count, nor do the quotes that reports put around a label. */
static bool is_same_name(const char *typed, const char *name, bool exact)
{
    for (;; typed++, name++) {
        typed += strspn(typed, " \"");
        name += strspn(name, " \"");
        const unsigned char a = (unsigned char)*typed, b = (unsigned char)*name;
        if (a != b && (exact || tolower(a) != tolower(b)) && !(a == '?' && b && iscntrl(b)))
            return false;
        if (!a)
            return true;
    }
}

/** Leading directories may be left out. */
static bool is_same_path(const char *typed, const char *path, bool exact)
{
    while (nt_text_starts_with(typed, "./"))
        typed += 2;
    for (const char *slash; !is_same_name(typed, path, exact); path = slash + 1)
        if (!(slash = strchr(path, '/')))
            return false;
    return true;
}

static bool place_matches(const struct nt_plan_place *wanted, const struct nt_catalog *catalog,
                          struct nt_spot spot, bool exact)
{
    const struct nt_place *place = nt_spot_place(catalog, spot);
    if (wanted->kind == NT_PLAN_LINE)
        return place->line == wanted->number &&
               is_same_path(wanted->name, nt_catalog_text(catalog, place->file), exact);
    if (wanted->kind == NT_PLAN_ADDRESS)
        return catalog->frames.items[spot.frame].offset == wanted->number &&
               is_same_name(wanted->name, nt_spot_module(catalog, spot), exact);
    return place->function && is_same_name(wanted->name, nt_spot_function(catalog, spot), exact);
}

/** Whether the callers of the object's site know it by that name, as in `grid.v` for the site's `v`. */
static bool is_owners_name(const char *typed, const struct nt_catalog *catalog, const struct nt_label *label,
                           bool exact)
{
    for (struct nt_spot spot = label->spot; spot.frame; spot = nt_call_path_next(catalog, spot)) {
        const nt_string variable = nt_spot_place(catalog, spot)->variable;
        if (!variable || is_same_name(typed, nt_catalog_text(catalog, variable), exact))
            return variable != 0;
    }
    return false;
}

/** How many steps lie between the allocator and the first place of @p target; -1 unless it matches. */
static int match_depth(const struct nt_plan_target *target, struct nt_labels *labels, uint32_t object,
                       bool exact)
{
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_label *label = nt_label(labels, nt_label_object(labels, object));
    if (target->symbol || (target->variable && !is_same_name(target->variable, label->name, exact) &&
                           !is_owners_name(target->variable, catalog, label, exact)))
        return -1;
    /* The first place may lie in a wrapper, but not beyond the site: `main` must not mean everything. */
    struct nt_spot spot = nt_spot_innermost(catalog, catalog->objects.items[object].frame);
    const struct nt_spot site = nt_spot_of_site(catalog, spot.frame, &labels->rules);
    int depth = 0;
    for (; !place_matches(&target->places[0], catalog, spot, exact); depth++) {
        if (!spot.frame || nt_spot_equals(spot, site))
            return -1;
        spot = nt_spot_caller(catalog, spot);
    }
    for (size_t i = 1; i < target->place_count; i += place_matches(&target->places[i], catalog, spot, exact))
        if (!(spot = nt_spot_caller(catalog, spot)).frame)
            return -1;
    return depth;
}

bool nt_plan_target_matches(const struct nt_plan_target *target, struct nt_labels *labels, uint32_t object,
                            bool exact)
{
    return match_depth(target, labels, object, exact) >= 0;
}

/** 0 unless it matches. Higher for more conditions; then for the right letter case; then for an owner's
 * name; then for the site rather than its wrapper; then for a line or an address rather than a whole
 * function. */
static uint64_t fit(const struct nt_plan_target *target, struct nt_labels *labels, uint32_t object)
{
    const int depth = match_depth(target, labels, object, false);
    if (depth < 0)
        return 0;
    const uint64_t conditions = target->place_count + (target->variable != NULL);
    const uint64_t exact = nt_plan_target_matches(target, labels, object, true);
    const char *name = nt_label(labels, nt_label_object(labels, object))->name;
    const uint64_t by_owner = target->variable && !is_same_name(target->variable, name, false);
    return conditions << 34 | exact << 33 | by_owner << 32 | (uint64_t)depth << 1 |
           (target->places[0].kind != NT_PLAN_FUNCTION);
}

const struct nt_plan_entry *nt_plan_find_allocation(const struct nt_plan *plan, struct nt_labels *labels,
                                                    uint32_t object)
{
    const struct nt_plan_entry *best = NULL;
    uint64_t best_fit = 0;
    NT_VEC_EACH (entry, &plan->entries) {
        const uint64_t entry_fit = fit(&entry->target, labels, object);
        best = entry_fit > best_fit ? entry : best;
        best_fit = NT_MAX(best_fit, entry_fit);
    }
    return best;
}

const struct nt_plan_entry *nt_plan_find_static(const struct nt_plan *plan, const char *symbol)
{
    for (int exact = 1; exact >= 0; exact--)
        NT_VEC_EACH (entry, &plan->entries)
            if (entry->target.symbol && is_same_name(entry->target.symbol, symbol, exact))
                return entry;
    return NULL;
}
