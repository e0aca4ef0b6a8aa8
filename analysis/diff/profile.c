#include "diff/profile.h"

#include "base/hash.h"
#include "symbols/system_code.h"

/** Sees the samples on their way to the query, which knows nothing of variances. */
struct tap {
    struct nt_profile *profile;
    const struct nt_dataset *dataset;
    struct nt_cost *objects, *contexts; /**< By row of the catalog. */
    struct nt_map runtimes;             /**< By frame: its enum nt_runtime plus 1. */
    bool estimated_faults;
    /* Of the thread that is being read. */
    const struct nt_machine *machine;
    nt_sample_visitor *visit;
    void *context;
};

/** The entries of one subject while they are being listed, by their origins. */
struct listing {
    struct nt_labels *labels;
    struct nt_entries *entries;
    struct nt_interner origins; /**< Their ids count the entries. */
};

static struct nt_sum sum_of(uint64_t weight)
{
    return (struct nt_sum){(double)weight, (double)weight * (double)weight};
}

static void add_sum(struct nt_sum *sum, struct nt_sum more)
{
    sum->total += more.total;
    sum->squares += more.squares;
}

static void add_cost(struct nt_cost *cost, const struct nt_cost *more)
{
    cost->samples += more->samples;
    cost->remote += more->remote;
    add_sum(&cost->weight, more->weight);
    add_sum(&cost->located, more->located);
    add_sum(&cost->faults, more->faults);
}

static bool is_waiting(uint32_t role)
{
    return nt_role_is_mpi(role) || nt_role_is_openmp_wait(role);
}

static struct nt_cost cost_of(const struct tap *tap, const struct nt_sample *sample)
{
    const struct nt_traits traits = {
        .cpu = sample->cpu, .node = sample->node, .flags = sample->flags, .level = sample->level};
    const enum nt_locality locality =
        sample->flags & NT_ACCESS_ADDRESSED ? nt_locality_of(tap->machine, &traits) : NT_LOCALITY_UNKNOWN;
    return (struct nt_cost){.samples = 1,
                            .weight = sum_of(sample->weight),
                            .located = sum_of(locality == NT_LOCALITY_UNKNOWN ? 0 : sample->weight),
                            .remote = locality == NT_LOCALITY_REMOTE ? (double)sample->weight : 0};
}

/** A thread also spins there outside of any barrier: for its team to start, or for a lock. */
static bool is_in_runtime(struct tap *tap, uint32_t frame)
{
    const struct nt_catalog *catalog = tap->dataset->catalog;
    const struct nt_spot spot = nt_spot_innermost(catalog, frame);
    uint64_t *runtime = nt_map_insert(&tap->runtimes, frame);
    if (!*runtime)
        *runtime = nt_runtime_of_code(nt_spot_module(catalog, spot), nt_spot_function(catalog, spot)) + 1U;
    return *runtime != NT_RUNTIME_NONE + 1;
}

static void count_sample(struct tap *tap, const struct nt_sample *sample)
{
    const struct nt_catalog *catalog = tap->dataset->catalog;
    const struct nt_cost cost = cost_of(tap, sample);
    const bool region_waits =
        is_waiting(catalog->regions.items[catalog->contexts.items[sample->context].region].role);
    const bool waits = region_waits || is_in_runtime(tap, sample->frame);
    if (waits == region_waits)
        add_cost(&tap->contexts[sample->context], &cost);
    add_cost(waits ? &tap->profile->waiting : &tap->profile->work, &cost);
    if (!waits && (sample->flags & NT_ACCESS_ADDRESSED)) {
        add_cost(&tap->objects[sample->object], &cost);
        add_cost(&tap->profile->accesses, &cost);
    }
}

static void count_touch(struct tap *tap, const struct nt_sample *touch)
{
    tap->estimated_faults |= (touch->flags & NT_ACCESS_ESTIMATED) != 0;
    add_sum(&tap->profile->work.faults, sum_of(touch->weight));
    if (touch->flags & NT_ACCESS_REFAULT)
        return;
    add_sum(&tap->objects[touch->object].faults, sum_of(touch->weight));
    add_sum(&tap->contexts[touch->context].faults, sum_of(touch->weight));
}

static void pass_on(void *context, const struct nt_sample *sample)
{
    struct tap *tap = context;
    (sample->touch ? count_touch : count_sample)(tap, sample);
    tap->visit(tap->context, sample);
}

static bool read_tapped(void *state, uint32_t thread, nt_sample_visitor *visit, void *context,
                        struct nt_error *error)
{
    struct tap *tap = state;
    const struct nt_dataset *dataset = tap->dataset;
    tap->machine = dataset->host_machines.items[nt_thread_process(dataset->catalog, thread)->host];
    tap->visit = visit;
    tap->context = context;
    return dataset->source.read(dataset->source.state, thread, pass_on, tap, error);
}

static struct nt_entry *entry_of(struct listing *listing, const struct nt_label *label,
                                 struct nt_source_origin origin)
{
    bool added;
    const uint32_t id = nt_interner_add(&listing->origins, &origin, sizeof origin, &added);
    if (added)
        *NT_VEC_PUSH(&listing->entries->all) = (struct nt_entry){.origin = origin, .label = label};
    return &listing->entries->all.items[id - 1];
}

static uint64_t site_key(const struct nt_label *label)
{
    return nt_hash_add((uintptr_t)label->name, (uintptr_t)label->place);
}

static void name_callers(struct nt_entries *entries, const struct nt_catalog *catalog)
{
    struct nt_map sites = {0};
    NT_VEC_EACH (entry, &entries->all)
        ++*nt_map_insert(&sites, site_key(entry->label));
    NT_VEC_EACH (entry, &entries->all) {
        const struct nt_spot caller = nt_call_path_next(catalog, entry->label->spot);
        if (caller.frame && *nt_map_insert(&sites, site_key(entry->label)) > 1)
            entry->caller = nt_spot_text(catalog, caller);
    }
    nt_map_free(&sites);
}

/** Those without samples too, or the order within a function would depend on chance. */
static void list_objects(struct nt_profile *profile, const struct nt_cost *costs)
{
    struct listing listing = {.labels = &profile->result->labels,
                              .entries = &profile->entries[NT_SUBJECT_OBJECT]};
    const struct nt_catalog *catalog = listing.labels->catalog;
    for (uint32_t object = 0; object < catalog->objects.count; object++) {
        const uint32_t id = nt_label_object(listing.labels, object);
        const struct nt_label *label = nt_label(listing.labels, id);
        struct nt_entry *entry = entry_of(&listing, label, nt_origin_of_object(listing.labels, label));
        entry->kind = nt_object_kind_name(&catalog->objects.items[label->row]);
        const struct nt_object_facts *facts = nt_object_table_find(&profile->result->objects, id);
        entry->size = NT_MAX(entry->size, facts->peak_bytes);
        entry->by_chance = facts->allocations == 0 || facts->estimated;
        add_cost(&entry->cost, &costs[object]);
    }
    name_callers(listing.entries, catalog);
    nt_interner_free(&listing.origins);
}

static struct nt_entry *region_entry(struct listing *listing, uint32_t id)
{
    const struct nt_label *label = nt_label(listing->labels, id);
    const struct nt_region *region = &listing->labels->catalog->regions.items[label->row];
    struct nt_entry *entry = entry_of(listing, label, nt_origin_of_region(listing->labels, label));
    entry->kind = nt_catalog_text(listing->labels->catalog, region->kind);
    entry->waits = is_waiting(region->role);
    return entry;
}

static void list_regions(struct nt_profile *profile, const struct nt_cost *costs)
{
    struct listing listing = {.labels = &profile->result->labels,
                              .entries = &profile->entries[NT_SUBJECT_REGION]};
    const struct nt_catalog *catalog = listing.labels->catalog;
    for (uint32_t context = 0; context < catalog->contexts.count; context++)
        add_cost(&region_entry(&listing, nt_label_context(listing.labels, context))->cost, &costs[context]);
    NT_VEC_EACH (visits, &catalog->visits)
        if (!nt_region_is_folded(listing.labels, visits->region))
            region_entry(&listing, nt_label_region(listing.labels, visits->region))->size += visits->calls;
    nt_interner_free(&listing.origins);
}

static void count_missing(struct nt_profile *profile, bool estimated_faults)
{
    const struct nt_overview *overview = &profile->result->overview;
    NT_VEC_EACH (usage, &profile->dataset.catalog->usages) {
        profile->faults += (double)usage->faults;
        profile->system_time += (double)usage->system_time;
    }
    if (estimated_faults || overview->touches == 0 || overview->tallies[NT_TALLY_LOST_FAULTS] > 0)
        profile->missing_faults = NT_MAX(profile->faults - profile->work.faults.total, 0);
    const uint64_t taken = overview->samples + overview->tallies[NT_TALLY_THINNED_SAMPLES];
    profile->missing_weight = (double)overview->lost * nt_fraction(overview->weight, taken);
}

struct nt_profile *nt_profile_create(const struct nt_dataset *dataset, const struct nt_wrapper_rules *rules)
{
    struct nt_profile *profile = nt_alloc(1, sizeof *profile);
    struct tap tap = {.profile = profile,
                      .dataset = dataset,
                      .objects = nt_alloc(dataset->catalog->objects.count, sizeof *tap.objects),
                      .contexts = nt_alloc(dataset->catalog->contexts.count, sizeof *tap.contexts)};
    profile->query.wrapper_rules = *rules;
    profile->dataset = *dataset;
    profile->dataset.source = (struct nt_sample_source){read_tapped, &tap};
    profile->result = nt_query_run(&profile->dataset, &profile->query, NULL); /* Only a filter can fail. */
    profile->dataset.source = dataset->source;
    list_objects(profile, tap.objects);
    list_regions(profile, tap.contexts);
    count_missing(profile, tap.estimated_faults);
    nt_free(tap.objects);
    nt_free(tap.contexts);
    nt_map_free(&tap.runtimes);
    return profile;
}

void nt_profile_destroy(struct nt_profile *profile)
{
    if (!profile)
        return;
    for (enum nt_subject subject = 0; subject < NT_SUBJECT_COUNT; subject++) {
        NT_VEC_EACH (entry, &profile->entries[subject].all)
            nt_free(entry->caller);
        NT_VEC_FREE(&profile->entries[subject].all);
    }
    nt_result_destroy(profile->result);
    nt_free(profile);
}
