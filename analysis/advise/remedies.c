#include "advise/remedies.h"

#include "advise/plan_writer.h"

static struct nt_policy policy_of(enum nt_remedy remedy, const struct nt_finding_object *object)
{
    if (remedy == NT_REMEDY_FAST_MEMORY)
        return (struct nt_policy){.kind = NT_POLICY_MEMORY, .memory = nt_plan_memory_kind("HBM")};
    /* `block` would cut each row among all threads. */
    const bool spread = remedy == NT_REMEDY_INTERLEAVE || object->in_rows;
    return (struct nt_policy){.kind = spread ? NT_POLICY_INTERLEAVE : NT_POLICY_BLOCK};
}

bool nt_finding_can_be_planned(const struct nt_catalog *catalog, const struct nt_advice_finding *finding)
{
    NT_VEC_EACH (object, &finding->objects)
        if (finding->remedy != NT_REMEDY_NONE && nt_plan_can_name(catalog, object->object))
            return true;
    return false;
}

char *nt_advice_compose_plan(const struct nt_advice *advice, size_t *entries)
{
    NT_VEC(struct nt_plan_wish) wishes = {0};
    struct nt_map planned = {0};
    NT_VEC_EACH (finding, &advice->findings) {
        NT_VEC_EACH (object, &finding->objects)
            if (finding->remedy != NT_REMEDY_NONE && (*nt_map_insert(&planned, object->object))++ == 0)
                *NT_VEC_PUSH(&wishes) =
                    (struct nt_plan_wish){object->object, policy_of(finding->remedy, object), finding->kind};
    }
    char *plan = nt_plan_compose(advice->result->dataset->catalog, wishes.items, wishes.count, entries);
    nt_map_free(&planned);
    NT_VEC_FREE(&wishes);
    return plan;
}
