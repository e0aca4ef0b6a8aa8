#include "html/nesting.h"

#include "render/json_values.h"

/** A context gets its nest on first use, so that only those with samples take up keys. */
#define NOT_PLACED UINT32_MAX

void nt_nestings_init(struct nt_nestings *nestings, const struct nt_listed *regions, struct nt_labels *labels)
{
    const size_t count = labels->catalog->contexts.count;
    *nestings = (struct nt_nestings){
        .regions = regions, .labels = labels, .contexts = nt_alloc(count + 1, sizeof *nestings->contexts)};
    NT_VEC_PUSH(&nestings->outer);
    nestings->contexts[0].region = nt_listed_position(regions, nt_label_context(labels, 0));
    for (size_t context = 1; context < count; context++)
        nestings->contexts[context].region = NOT_PLACED;
}

void nt_nestings_deinit(struct nt_nestings *nestings)
{
    NT_VEC_FREE(&nestings->outer);
    nt_map_free(&nestings->keys);
    nt_free(nestings->contexts);
}

/** The key of all the listed regions that are open at @p nest. */
static uint32_t nesting_within(struct nt_nestings *nestings, struct nt_nest nest)
{
    const uint32_t outside = nestings->contexts[0].region;
    if (nest.region >= nestings->regions->count || nest.region == outside || nest.nesting == NT_MOST_NESTINGS)
        return nest.nesting;
    for (uint32_t key = nest.nesting; key; key = nestings->outer.items[key].nesting)
        if (nestings->outer.items[key].region == nest.region)
            return nest.nesting;
    uint64_t *key = nt_map_insert(&nestings->keys, (uint64_t)nest.nesting << 32 | nest.region);
    if (!*key) {
        *key = nestings->outer.count;
        if (*key < NT_MOST_NESTINGS)
            *NT_VEC_PUSH(&nestings->outer) = nest;
    }
    return (uint32_t)*key;
}

struct nt_nest nt_nestings_enter(struct nt_nestings *nestings, struct nt_nest outer, uint32_t region)
{
    return region == outer.region ? outer : (struct nt_nest){region, nesting_within(nestings, outer)};
}

static struct nt_nest place_context(struct nt_nestings *nestings, uint32_t context)
{
    const struct nt_context *rows = nestings->labels->catalog->contexts.items;
    struct nt_nest *nests = nestings->contexts;
    NT_VEC(uint32_t) unplaced = {0};
    for (uint32_t outer = context; nests[outer].region == NOT_PLACED; outer = rows[outer].parent)
        *NT_VEC_PUSH(&unplaced) = outer;
    while (unplaced.count > 0) {
        const uint32_t inner = unplaced.items[--unplaced.count];
        const uint64_t label = nt_label_context(nestings->labels, inner);
        nests[inner] = nt_nestings_enter(nestings, nests[rows[inner].parent],
                                         nt_listed_position(nestings->regions, label));
    }
    NT_VEC_FREE(&unplaced);
    return nests[context];
}

struct nt_nest nt_nestings_place(struct nt_nestings *nestings, const struct nt_sample *sample)
{
    const struct nt_nest nest = place_context(nestings, sample->context);
    if (nt_sample_role(nestings->labels, sample) != NT_ROLE_MPI_POLLING)
        return nest;
    return nt_nestings_enter(nestings, nest,
                             nt_listed_position(nestings->regions, nt_label_mpi_polling(nestings->labels)));
}

json_t *nt_nestings_encode(const struct nt_nestings *nestings)
{
    json_t *all = json_array();
    for (uint32_t first = 0; first < nestings->outer.count; first++) {
        json_t *regions = json_array();
        for (uint32_t key = first; key; key = nestings->outer.items[key].nesting)
            json_array_append_new(regions, nt_json_count(nestings->outer.items[key].region));
        json_array_append_new(all, regions);
    }
    return all;
}
