#include "query/elimination.h"

#include "base/page.h"
#include "query/dataset.h"
#include "query/seating.h"

enum {
    /** The one thread must have this many times the faults of all the others. */
    DOMINANCE = 4
};
/* A huge page takes a single fault, so counts tell nothing unless they match the data in small pages. */
#define LEAST_FAULTS_PER_PAGE 0.75
#define MOST_FAULTS_PER_PAGE 2.0
/** Threads that fill their parts take a fault for this much of them at least. */
#define LEAST_FILLED 0.9

static uint64_t peak_key(uint32_t process, uint32_t object)
{
    return (uint64_t)process << 32 | object;
}

void nt_elimination_init(struct nt_elimination *elimination, const struct nt_catalog *catalog)
{
    *elimination = (struct nt_elimination){catalog, nt_alloc(catalog->threads.count, sizeof(uint64_t))};
    NT_VEC_EACH (usage, &catalog->usages)
        if (!nt_role_is_mpi(catalog->regions.items[catalog->contexts.items[usage->context].region].role))
            elimination->thread_faults[usage->thread] += usage->faults;
    NT_VEC_EACH (use, &catalog->object_uses)
        if (nt_process_estimates_touches(catalog, use->process))
            *nt_map_insert(&elimination->peaks, peak_key(use->process, use->object)) = use->peak_bytes;
}

void nt_elimination_deinit(struct nt_elimination *elimination)
{
    nt_free(elimination->thread_faults);
    nt_map_free(&elimination->peaks);
    NT_VEC_FREE(&elimination->objects);
    nt_map_free(&elimination->positions);
}

void nt_elimination_begin_process(struct nt_elimination *elimination, uint32_t process)
{
    const struct nt_thread_rows rows = nt_threads_of_process(elimination->catalog, process);
    const uint64_t *faults = &elimination->thread_faults[rows.first];
    uint64_t all = 0;
    elimination->thread = 0;
    elimination->faults = elimination->bytes = 0;
    for (uint32_t index = 0; index < rows.end - rows.first; index++) {
        all += faults[index];
        elimination->thread = faults[index] > elimination->faults ? index : elimination->thread;
        elimination->faults = faults[elimination->thread];
    }
    elimination->process = process;
    elimination->other_faults = all - elimination->faults;
    elimination->team_size = NT_MAX(nt_team_size(elimination->catalog, rows), 2U);
    elimination->possible = nt_process_estimates_touches(elimination->catalog, process) &&
                            elimination->faults > DOMINANCE * elimination->other_faults;
    elimination->objects.count = 0;
    nt_map_free(&elimination->positions);
}

void nt_elimination_add(struct nt_elimination *elimination, const struct nt_sample *sample)
{
    if (!elimination->possible || !nt_object_is_heap_or_static(elimination->catalog, sample->object))
        return;
    uint64_t *position = nt_map_insert(&elimination->positions, sample->object);
    if (!*position) {
        const uint64_t *peak =
            nt_map_find(&elimination->peaks, peak_key(elimination->process, sample->object));
        const uint64_t bytes = NT_MAX(peak ? *peak : 0, sample->block_size);
        *NT_VEC_PUSH(&elimination->objects) = (struct nt_seen_object){bytes, .low = sample->address};
        *position = elimination->objects.count;
        elimination->bytes += bytes;
    }
    struct nt_seen_object *object = &elimination->objects.items[*position - 1];
    object->low = NT_MIN(object->low, sample->address);
    object->high = NT_MAX(object->high, sample->address);
}

bool nt_elimination_decides(const struct nt_elimination *elimination, uint32_t object)
{
    const uint64_t *position = nt_map_find(&elimination->positions, object);
    const double pages = (double)elimination->bytes / NT_PAGE_SIZE, faults = (double)elimination->faults;
    if (!position || faults < LEAST_FAULTS_PER_PAGE * pages || faults > MOST_FAULTS_PER_PAGE * pages)
        return false;
    const struct nt_seen_object *seen = &elimination->objects.items[*position - 1];
    const double used = (double)NT_MIN(seen->bytes, seen->high - seen->low) / NT_PAGE_SIZE;
    const double part_of_others = used - used / elimination->team_size;
    return (double)elimination->other_faults < LEAST_FILLED * part_of_others;
}
