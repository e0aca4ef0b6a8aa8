/** Writes a placement plan for objects of a run. */
#ifndef NT_ADVISE_PLAN_WRITER_H
#define NT_ADVISE_PLAN_WRITER_H

#include "catalog/catalog.h"
#include "format/plan.h"

struct nt_plan_wish {
    uint32_t object; /**< A row of the catalog. */
    struct nt_policy policy;
    const char *comment; /**< Why, in a few words; or NULL. The writer adds the object's name. */
};

/** Whether a plan can name @p object: a process's own heap object, or a static that is not thread-local. */
bool nt_plan_can_name(const struct nt_catalog *catalog, uint32_t object);

/**
 * The text of a plan, to release with nt_free(). Each entry says just enough to tell its object from the
 * catalog's others. Put the most valuable wishes first: of objects that no entry can tell apart, the first
 * decides, and those past the limits of a plan are left out. Objects that cannot be named become comments.
 * @p entries, if not NULL, gets the number of entries.
 */
char *nt_plan_compose(const struct nt_catalog *catalog, const struct nt_plan_wish *wishes, size_t count,
                      size_t *entries);

/** A plan may take the place of an earlier plan or of an empty file, but of no other file. */
bool nt_plan_may_replace(const char *path, struct nt_error *error);

#endif
