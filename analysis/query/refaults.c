#include "query/refaults.h"

#include "base/hash.h"

enum {
    /** Smaller blocks have too few samples, and are taken together by object. */
    LEAST_BLOCK = 256 << 10
};
/** Nanoseconds. A fill in several passes is mostly over by then, and NUMA balancing begins after a second. */
#define LEAST_AGE UINT64_C(250000000)

struct marker {
    struct nt_sample_source source;
    const struct nt_catalog *catalog;
    bool reused[]; /**< By row of `objects`: a new block may have taken the place of an old one. */
};

/** What one thread has used of a block. */
struct range {
    uint64_t low, high;
    uint64_t since;
};

struct pass {
    const struct marker *marker;
    nt_sample_visitor *visit;
    void *context;
    NT_VEC(struct range) ranges;
    struct nt_map positions; /**< In `ranges`, plus 1. */
};

static struct range *range_of(struct pass *pass, const struct nt_sample *sample)
{
    const uint64_t block = sample->block_size >= LEAST_BLOCK ? sample->block_address : 0;
    uint64_t *position = nt_map_insert(&pass->positions, nt_hash_add(nt_hash_mix(block), sample->object));
    if (!*position) {
        *NT_VEC_PUSH(&pass->ranges) = (struct range){sample->address, sample->address, sample->time};
        *position = pass->ranges.count;
    }
    return &pass->ranges.items[*position - 1];
}

static bool keeps_its_pages(const struct marker *marker, const struct nt_sample *sample)
{
    const uint32_t kind = marker->catalog->objects.items[sample->object].kind;
    return kind == NT_OBJECT_STATIC || (kind == NT_OBJECT_HEAP && !marker->reused[sample->object]);
}

static void mark(void *context, const struct nt_sample *sample)
{
    struct pass *pass = context;
    struct nt_sample marked = *sample;
    if (keeps_its_pages(pass->marker, sample) && !(sample->flags & NT_ACCESS_BASE_ONLY)) {
        struct range *range = range_of(pass, sample);
        const bool within = sample->address > range->low && sample->address < range->high;
        if (sample->touch && within && sample->time > range->since + LEAST_AGE)
            marked.flags |= NT_ACCESS_REFAULT;
        range->low = NT_MIN(range->low, sample->address);
        range->high = NT_MAX(range->high, sample->address);
    }
    pass->visit(pass->context, &marked);
}

static bool read_marked(void *state, uint32_t thread, nt_sample_visitor *visit, void *context,
                        struct nt_error *error)
{
    const struct marker *marker = state;
    const struct nt_thread *row = &marker->catalog->threads.items[thread];
    if (row->touches == 0 || !nt_process_estimates_touches(marker->catalog, row->process))
        return marker->source.read(marker->source.state, thread, visit, context, error);
    struct pass pass = {.marker = marker, .visit = visit, .context = context};
    const bool read = marker->source.read(marker->source.state, thread, mark, &pass, error);
    NT_VEC_FREE(&pass.ranges);
    nt_map_free(&pass.positions);
    return read;
}

void *nt_refaults_mark(struct nt_sample_source *source, const struct nt_catalog *catalog)
{
    bool needed = false;
    for (uint32_t process = 0; process < catalog->processes.count; process++)
        needed |= nt_process_estimates_touches(catalog, process);
    if (!needed)
        return NULL;
    struct marker *marker = nt_alloc(1, sizeof *marker + catalog->objects.count * sizeof *marker->reused);
    marker->source = *source;
    marker->catalog = catalog;
    NT_VEC_EACH (use, &catalog->object_uses)
        marker->reused[use->object] |= use->releases > 0 && use->total_bytes > use->peak_bytes;
    *source = (struct nt_sample_source){read_marked, marker};
    return marker;
}
