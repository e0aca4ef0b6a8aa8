#include "html/sums.h"

#include "base/hash.h"
#include "html/activity.h"
#include "query/scenario.h"

#include <math.h>

enum {
    TIME_STEPS = 1 << 16,
    OFFSET_STEPS = 1 << 16,
    STRIP_PARTS = 256,
    /** The locality of a sample without an address. */
    NO_ADDRESS = NT_LOCALITY_COUNT,
    MOST_POINTS = 160000,
    MOST_POINTS_OF_OBJECT = 16000,
    MOST_CELLS = 120000,
    MOST_TIMELINE_CELLS = 250000
};

const char *const nt_page_cube_names[NT_CUBE_COUNT] = {
    [NT_CUBE_TOTALS] = "totals",     [NT_CUBE_LEVELS] = "levels", [NT_CUBE_FLOWS] = "flows",
    [NT_CUBE_THREADS] = "threads",   [NT_CUBE_LINES] = "lines",   [NT_CUBE_ACTIVITY] = "activity",
    [NT_CUBE_REMOTE] = "remote",     [NT_CUBE_POINTS] = "points", [NT_CUBE_PAGES] = "pages",
    [NT_CUBE_TOUCHERS] = "touchers",
};

struct pass {
    struct nt_cube *cubes;
    struct nt_plotted *objects;
    struct nt_nestings *nestings;
    const struct nt_listing *listing;
    const struct nt_catalog *catalog;
    struct nt_labels *labels;
    bool has_levels;
    uint64_t random;
    /* Of the thread that is being read. */
    const struct nt_thread *thread;
    const struct nt_process *process;
    const struct nt_machine *machine;
    uint32_t drawn;
    uint32_t lane;
};

static struct nt_axis fixed(const char *name)
{
    return (struct nt_axis){.name = name};
}

static struct nt_axis listed(const char *name, size_t size, uint32_t least)
{
    return (struct nt_axis){name, NT_AXIS_LISTED, (uint32_t)size, least, 0};
}

static struct nt_axis stepped(const char *name, uint32_t size, uint32_t least)
{
    return (struct nt_axis){name, NT_AXIS_STEPPED, size, least, 0};
}

static void shape_cubes(struct nt_cube *cubes, const struct nt_listing *listing, size_t ranks)
{
    const struct nt_axis object = listed("object", listing->objects.count, 1),
                         region = listed("region", listing->regions.count, 1),
                         nesting = listed("nesting", NT_MOST_NESTINGS, 2), rank = listed("rank", ranks, 1),
                         time = stepped("time", TIME_STEPS, 16), first = stepped("first", STRIP_PARTS, 16),
                         last = stepped("last", STRIP_PARTS, 16), locality = fixed("locality"),
                         cpu_node = fixed("cpu_node"), node = fixed("node"), lane = fixed("lane"),
                         thread = fixed("thread");
    cubes[NT_CUBE_TOTALS] =
        (struct nt_cube){.axes = {fixed("object"), fixed("region"), fixed("nesting"), locality},
                         .sums = {"samples", "weight", "timed", "cycles"}};
    cubes[NT_CUBE_LEVELS] = (struct nt_cube){.axes = {object, region, nesting, fixed("level")},
                                             .sums = {"samples", "weight", "timed", "cycles"}};
    cubes[NT_CUBE_FLOWS] =
        (struct nt_cube){.axes = {object, region, nesting, cpu_node, node, locality}, .sums = {"weight"}};
    cubes[NT_CUBE_THREADS] = (struct nt_cube){
        .axes = {object, region, nesting, thread, cpu_node, node, locality}, .sums = {"weight"}};
    cubes[NT_CUBE_LINES] =
        (struct nt_cube){.axes = {object, region, nesting, fixed("line"), locality}, .sums = {"weight"}};
    cubes[NT_CUBE_ACTIVITY] = (struct nt_cube){.axes = {lane, region, nesting, time}, .sums = {"weight"}};
    cubes[NT_CUBE_REMOTE] =
        (struct nt_cube){.axes = {lane, region, nesting, locality, time}, .sums = {"weight"}};
    cubes[NT_CUBE_POINTS] =
        (struct nt_cube){.axes = {fixed("object"), fixed("rank"), thread, lane, fixed("time"),
                                  fixed("offset"), fixed("region"), fixed("nesting"), locality},
                         .sums = {"weight"}};
    cubes[NT_CUBE_PAGES] = (struct nt_cube){
        .axes = {listed("object", object.size, 16), rank, node, first, last}, .sums = {"weight"}};
    cubes[NT_CUBE_TOUCHERS] = (struct nt_cube){
        .axes = {listed("object", object.size, 16), rank, thread, first, last}, .sums = {"weight"}};
    for (enum nt_page_cube cube = 0; cube < NT_CUBE_COUNT; cube++)
        cubes[cube].most_cells =
            cube == NT_CUBE_ACTIVITY || cube == NT_CUBE_REMOTE ? MOST_TIMELINE_CELLS : MOST_CELLS;
}

/** Shares out the points by the root of the samples, so that a lesser object still gets a picture. */
static void share_points(struct nt_plotted *plotted, const struct nt_listed *objects)
{
    const struct nt_row *rows = objects->table->rows.items;
    double roots = 0, wanted = 0;
    for (uint32_t i = 0; i < objects->count; i++) {
        roots += sqrt((double)rows[i].measure.samples);
        wanted += fmin((double)rows[i].measure.samples, MOST_POINTS_OF_OBJECT);
    }
    for (uint32_t i = 0; i < objects->count; i++) {
        const double samples = (double)rows[i].measure.samples;
        const double share = wanted > MOST_POINTS ? MOST_POINTS * sqrt(samples) / roots : samples;
        plotted[i].chance = fmin(fmin(share, MOST_POINTS_OF_OBJECT) / samples, 1);
    }
}

static uint32_t time_step(const struct nt_run *run, uint64_t time)
{
    return time > run->start ? nt_step_of(time - run->start, run->end - run->start, TIME_STEPS) : 0;
}

static bool has_offset(const struct nt_sample *sample)
{
    return !(sample->flags & NT_ACCESS_BASE_ONLY) &&
           sample->address - sample->block_address < sample->block_size;
}

/** Adds @p weight to the parts of the block that the page of @p sample covers. */
static void add_to_strip(struct pass *pass, enum nt_page_cube cube, uint32_t object, uint32_t key,
                         const struct nt_sample *sample, uint64_t page_size, double weight)
{
    const uint64_t size = sample->block_size, offset = sample->address - sample->block_address;
    const uint64_t into_page = sample->address % page_size;
    const uint64_t from = offset - NT_MIN(offset, into_page);
    const uint64_t to = offset + NT_MIN(page_size - into_page, size - offset);
    nt_cube_add(&pass->cubes[cube],
                (struct nt_cell){{object, pass->thread->process, key, nt_step_of(from, size, STRIP_PARTS),
                                  nt_step_of(to - 1, size, STRIP_PARTS)},
                                 {weight * (double)(to - from)}});
    struct nt_plotted *plotted = &pass->objects[object];
    plotted->smallest_block = plotted->smallest_block ? NT_MIN(plotted->smallest_block, size) : size;
    plotted->largest_block = NT_MAX(plotted->largest_block, size);
}

static void add_touch(struct pass *pass, const struct nt_sample *touch)
{
    const struct nt_listed *objects = &pass->listing->objects;
    const uint32_t object = nt_listed_position(objects, nt_label_object(pass->labels, touch->object));
    if (object == objects->count || !has_offset(touch) || (touch->flags & NT_ACCESS_REFAULT))
        return;
    const uint64_t page_size = nt_touch_page_size(touch, pass->process);
    add_to_strip(pass, NT_CUBE_TOUCHERS, object, pass->thread->index, touch, page_size,
                 (double)touch->weight);
}

static void add_to_object(struct pass *pass, const struct nt_sample *sample, uint32_t object,
                          struct nt_nest nest, uint32_t locality)
{
    const bool placed = has_offset(sample);
    if (placed)
        add_to_strip(pass, NT_CUBE_PAGES, object, sample->node, sample,
                     pass->process->page_size ? pass->process->page_size : NT_SMALL_PAGE, 1);
    /* At random: every n-th sample could fall in step with a loop. */
    if ((double)(nt_random_next(&pass->random) >> 11) * 0x1p-53 >= pass->objects[object].chance)
        return;
    const uint32_t offset =
        placed ? nt_step_of(sample->address - sample->block_address, sample->block_size, OFFSET_STEPS)
               : OFFSET_STEPS;
    nt_cube_add(&pass->cubes[NT_CUBE_POINTS],
                (struct nt_cell){{object, pass->thread->process, pass->thread->index, pass->lane,
                                  time_step(&pass->catalog->run, sample->time), offset, nest.region,
                                  nest.nesting, locality},
                                 {(double)sample->weight}});
}

static void add_sample(struct pass *pass, const struct nt_sample *sample)
{
    const struct nt_listing *listing = pass->listing;
    struct nt_cube *cubes = pass->cubes;
    const bool addressed = sample->flags & NT_ACCESS_ADDRESSED;
    const struct nt_traits traits = {
        .cpu = sample->cpu, .node = sample->node, .flags = sample->flags, .level = sample->level};
    const uint32_t locality = addressed ? nt_locality_of(pass->machine, &traits) : NO_ADDRESS;
    const uint32_t object =
        addressed ? nt_listed_position(&listing->objects, nt_label_object(pass->labels, sample->object))
                  : listing->objects.count;
    const struct nt_nest nest = nt_nestings_place(pass->nestings, sample);
    const uint32_t region = nest.region, nesting = nest.nesting;
    const uint32_t time = time_step(&pass->catalog->run, sample->time);
    const uint32_t line = nt_listed_position(&listing->lines, nt_label_line(pass->labels, sample->frame));
    const uint32_t cpu_node = nt_machine_cpu_node(pass->machine, sample->cpu);
    const uint32_t node = addressed ? sample->node : NT_NO_NODE;
    const double weight = (double)sample->weight, timed = sample->latency ? weight : 0;
    const double cycles = weight * sample->latency;

    nt_cube_add(&cubes[NT_CUBE_TOTALS],
                (struct nt_cell){{object, region, nesting, locality}, {1, weight, timed, cycles}});
    nt_cube_add(&cubes[NT_CUBE_LINES], (struct nt_cell){{object, region, nesting, line, locality}, {weight}});
    if (pass->drawn != NT_NOT_DRAWN)
        nt_cube_add(
            &cubes[NT_CUBE_THREADS],
            (struct nt_cell){{object, region, nesting, pass->drawn, cpu_node, node, locality}, {weight}});
    if (!addressed)
        return;
    nt_cube_add(&cubes[NT_CUBE_FLOWS],
                (struct nt_cell){{object, region, nesting, cpu_node, node, locality}, {weight}});
    nt_cube_add(&cubes[NT_CUBE_REMOTE],
                (struct nt_cell){{pass->lane, region, nesting, locality, time}, {weight}});
    const uint32_t level = sample->level < NT_LEVEL_COUNT ? sample->level : NT_LEVEL_UNKNOWN;
    if (pass->has_levels)
        nt_cube_add(&cubes[NT_CUBE_LEVELS],
                    (struct nt_cell){{object, region, nesting, level}, {1, weight, timed, cycles}});
    if (object < listing->objects.count)
        add_to_object(pass, sample, object, nest, locality);
}

static void visit(void *pass, const struct nt_sample *sample)
{
    if (sample->touch)
        add_touch(pass, sample);
    else
        add_sample(pass, sample);
}

void nt_page_sums_init(struct nt_page_sums *sums, struct nt_archive *archive, struct nt_result *result,
                       const struct nt_listing *listing)
{
    const struct nt_dataset *dataset = result->dataset;
    const struct nt_catalog *catalog = dataset->catalog;
    shape_cubes(sums->cubes, listing, catalog->processes.count);
    sums->objects = nt_alloc(listing->objects.count + 1, sizeof *sums->objects);
    share_points(sums->objects, &listing->objects);
    nt_nestings_init(&sums->nestings, &listing->regions, &result->labels);
    struct pass pass = {.cubes = sums->cubes,
                        .nestings = &sums->nestings,
                        .objects = sums->objects,
                        .listing = listing,
                        .catalog = catalog,
                        .labels = &result->labels,
                        .has_levels = result->total.levels.total > 0};
    for (uint32_t thread = 0; thread < catalog->threads.count; thread++) {
        pass.thread = &catalog->threads.items[thread];
        pass.process = nt_thread_process(catalog, thread);
        pass.machine = nt_process_machine(dataset, pass.thread->process);
        pass.drawn = listing->drawn_threads[thread];
        pass.lane = nt_listing_lane(listing, catalog, thread);
        /* The query has already counted the threads that cannot be read to their end. */
        struct nt_error damage;
        dataset->source.read(dataset->source.state, thread, visit, &pass, &damage);
    }
    nt_activity_gather(&sums->cubes[NT_CUBE_ACTIVITY], &sums->nestings, archive, result, listing);
}

void nt_page_sums_deinit(struct nt_page_sums *sums)
{
    for (enum nt_page_cube cube = 0; cube < NT_CUBE_COUNT; cube++)
        nt_cube_free(&sums->cubes[cube]);
    nt_nestings_deinit(&sums->nestings);
    nt_free(sums->objects);
}
