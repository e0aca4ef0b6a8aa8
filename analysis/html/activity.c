#include "html/activity.h"

#include "archive/events.h"

enum {
    TIME_AXIS = 3,
    /** A sample of an unknown rate stands for this part of the run. */
    USUAL_SAMPLES = 1000
};

#define NO_REGION UINT32_MAX

struct open_region {
    struct nt_nest nest;
    uint32_t parallel; /**< The position of the innermost parallel region, or NO_REGION. */
};

/** Successive parallel regions that a main thread began within the same regions. */
struct forks {
    uint64_t end;
    uint32_t nesting;
};

struct walk {
    struct nt_cube *cube;
    const struct nt_listed *regions;
    struct nt_nestings *nestings;
    struct nt_labels *labels;
    const struct nt_run *run;
    NT_VEC(struct forks) forks; /**< Of the process, whose main thread is read first. */
    /* Of the thread that is being read. */
    uint32_t kind;
    size_t past_forks;
    const struct nt_process *process;
    uint32_t lane;
    struct nt_nest outside; /**< What it does outside regions and samples; may be NO_REGION. */
    uint64_t reached;
    NT_VEC(struct open_region) open;
};

/** Gives the time up to @p time to @p nest. */
static void advance(struct walk *walk, uint64_t time, struct nt_nest nest)
{
    const struct nt_axis *axis = &walk->cube->axes[TIME_AXIS];
    const uint64_t start = walk->run->start, length = walk->run->end - start;
    const uint64_t end = NT_MIN(time, walk->run->end);
    for (uint64_t from = NT_MAX(walk->reached, start), to; nest.region != NO_REGION && from < end;
         from = to) {
        const uint32_t step = nt_step_of(from - start, length, axis->size);
        const uint64_t next = (step | (nt_axis_step(axis) - 1)) + 1;
        to =
            NT_MIN(end, start + (uint64_t)(((unsigned __int128)length * next + axis->size - 1) / axis->size));
        nt_cube_add(walk->cube,
                    (struct nt_cell){{walk->lane, nest.region, nest.nesting, step}, {(double)(to - from)}});
    }
    walk->reached = NT_MAX(walk->reached, time);
}

static struct open_region innermost(const struct walk *walk)
{
    return walk->open.count > 0 ? walk->open.items[walk->open.count - 1]
                                : (struct open_region){walk->outside, NO_REGION};
}

/** A worker's events lack the regions around its parallel one. Its samples have those of the main thread. */
static void share_nesting(struct walk *walk, struct nt_nest *parallel, uint64_t time)
{
    const size_t count = walk->forks.count;
    if (walk->kind == NT_THREAD_MAIN) {
        if (count == 0 || walk->forks.items[count - 1].nesting != parallel->nesting)
            NT_VEC_PUSH(&walk->forks)->nesting = parallel->nesting;
        walk->forks.items[walk->forks.count - 1].end = UINT64_MAX;
    } else if (walk->kind == NT_THREAD_OPENMP) {
        while (walk->past_forks < count && walk->forks.items[walk->past_forks].end < time)
            walk->past_forks++;
        if (walk->past_forks < count)
            parallel->nesting = walk->forks.items[walk->past_forks].nesting;
    }
}

static void enter(struct walk *walk, uint32_t region, uint64_t time)
{
    struct open_region entered = innermost(walk);
    const bool folded = entered.parallel != NO_REGION && nt_region_is_folded(walk->labels, region);
    const uint32_t position =
        folded ? entered.parallel : nt_listed_position(walk->regions, nt_label_region(walk->labels, region));
    entered.nest = nt_nestings_enter(walk->nestings, entered.nest, position);
    if (walk->labels->catalog->regions.items[region].role == NT_ROLE_OMP_PARALLEL) {
        if (entered.parallel == NO_REGION)
            share_nesting(walk, &entered.nest, time);
        entered.parallel = position;
    }
    *NT_VEC_PUSH(&walk->open) = entered;
}

static void leave(struct walk *walk, uint64_t time)
{
    const bool was_parallel = innermost(walk).parallel != NO_REGION;
    walk->open.count--;
    if (walk->kind == NT_THREAD_MAIN && was_parallel && innermost(walk).parallel == NO_REGION)
        walk->forks.items[walk->forks.count - 1].end = time;
}

/** Polls, summarised calls and idle workers leave no events, but their samples tell the region. */
static void visit_sample(void *context, const struct nt_sample *sample)
{
    struct walk *walk = context;
    if (sample->touch || walk->open.count > 0)
        return;
    const struct nt_process *process = walk->process;
    const uint64_t period = process->unit == NT_UNIT_NANOSECONDS ? sample->weight
                            : process->rate                      ? 1000000000 / process->rate
                                            : (walk->run->end - walk->run->start) / USUAL_SAMPLES;
    advance(walk, sample->time - NT_MIN(period, sample->time), walk->outside);
    advance(walk, sample->time, nt_nestings_place(walk->nestings, sample));
}

static void visit_event(void *context, const struct nt_event *event)
{
    struct walk *walk = context;
    if (event->kind == NT_EVENT_SAMPLE)
        visit_sample(walk, event->sample);
    if (event->kind != NT_EVENT_ENTER && event->kind != NT_EVENT_LEAVE)
        return;
    advance(walk, event->time, innermost(walk).nest);
    if (event->kind == NT_EVENT_ENTER)
        enter(walk, event->region, event->time);
    else if (walk->open.count > 0)
        leave(walk, event->time);
}

void nt_activity_gather(struct nt_cube *cube, struct nt_nestings *nestings, struct nt_archive *archive,
                        struct nt_result *result, const struct nt_listing *listing)
{
    const struct nt_sample_source *source = &result->dataset->source;
    const struct nt_catalog *catalog = result->dataset->catalog;
    struct walk walk = {.cube = cube,
                        .nestings = nestings,
                        .regions = &listing->regions,
                        .labels = &result->labels,
                        .run = &catalog->run};
    const uint32_t outside = nt_listed_position(walk.regions, nt_label_region(walk.labels, 0));
    /* A region fills each step that it spans, so more steps than fit would only be made to be joined. */
    struct nt_axis *time = &cube->axes[TIME_AXIS];
    for (time->kept = time->size;
         time->kept > time->least && (size_t)time->kept * listing->lane_count > cube->most_cells / 2;)
        time->kept /= 2;
    for (uint32_t thread = 0; thread < catalog->threads.count; thread++) {
        if (walk.process != nt_thread_process(catalog, thread))
            walk.forks.count = 0;
        walk.past_forks = 0;
        walk.kind = catalog->threads.items[thread].kind;
        const bool lives_throughout = archive && !result->overview.imported && walk.kind == NT_THREAD_MAIN;
        walk.process = nt_thread_process(catalog, thread);
        walk.lane = nt_listing_lane(listing, catalog, thread);
        walk.outside.region = lives_throughout && outside < walk.regions->count ? outside : NO_REGION;
        walk.reached = walk.process->start;
        walk.open.count = 0;
        struct nt_error damage;
        if (!archive)
            source->read(source->state, thread, visit_sample, &walk, &damage);
        else if (nt_archive_read_events(archive, thread, visit_event, &walk, &damage))
            advance(&walk, walk.process->end, innermost(&walk).nest);
    }
    NT_VEC_FREE(&walk.open);
    NT_VEC_FREE(&walk.forks);
}
