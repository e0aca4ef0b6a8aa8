/* Most samples are like an earlier one, so they are judged and added up in groups. */
#include "advise/gather.h"

#include "advise/tiers.h"
#include "base/text.h"
#include "query/batch.h"

enum {
    /** Touches are sampled more densely than this, so the areas that they fall in show their extent. */
    AREA = 256 << 10,
    /** A load that waits for an earlier one gains this many times less from bandwidth. */
    DEPENDENT_DISCOUNT = 10,
    MOST_GROUPS = 1 << 15,
    MOST_PENDING = 64
};

/** Samples of one thread that differ only in address, time and cost. */
struct group {
    struct nt_traits traits;
    uint32_t object; /**< If they are accesses: its position in the study, plus 1. */
    uint32_t label;  /**< Of that object. */
    uint32_t line;
    bool parallel;
    bool remote;
    bool has_places;  /**< Each goes to the log of pages. */
    bool may_contend; /**< Each goes to the logs of lines, moments and strides. */
    uint64_t samples;
    uint64_t cost;
    uint64_t largest_block;
    uint64_t first, last; /**< By their thread's cost so far. */
};

/** A sample that waits while its group and its cells are fetched. */
struct pending {
    struct nt_sample sample;
    uint64_t hash; /**< Of its traits. */
    struct nt_access access;
    uint32_t object; /**< As in its group, if it goes to the log of pages; else 0. */
    bool may_contend;
};

struct gatherer {
    struct nt_study *study;
    uint32_t thread;
    struct nt_thread_study *sums;
    bool forks; /**< It is the main thread of a process with OpenMP workers. */
    bool logs_lines;
    NT_VEC(struct group) groups;
    struct nt_map positions; /**< In `groups`, plus 1, by a hash of the traits. */
    size_t waiting;
    struct pending pending[MOST_PENDING];
};

/** What MPI, OpenMP, the C library and numatrace keep for themselves is not for the user to move. */
static bool is_programs_data(const struct nt_study *study, uint32_t row)
{
    const struct nt_catalog *catalog = study->catalog;
    const struct nt_object *object = &catalog->objects.items[row];
    switch (object->kind) {
    case NT_OBJECT_HEAP:
        return object->allocator >= NT_ALLOCATOR_OPENMP ||
               nt_frame_runtime(study->labels, object->frame) == NT_RUNTIME_NONE;
    case NT_OBJECT_STATIC:
    case NT_OBJECT_THREAD_LOCAL:
        return !nt_is_system_library(nt_module_name(catalog, object->module));
    case NT_OBJECT_MAPPING: {
        const char *name = nt_catalog_text(catalog, object->name);
        return !nt_text_starts_with(name, NT_OWN_DATA) && !nt_text_starts_with(name, "[vvar");
    }
    default:
        return object->kind != NT_OBJECT_KERNEL;
    }
}

/** NULL for data that is not the program's. Valid until the next call. */
static struct nt_object_study *object_of(struct nt_study *study, const struct nt_sample *sample)
{
    static const uint64_t foreign = UINT64_MAX;
    const uint32_t label = nt_label_object(study->labels, sample->object);
    uint64_t *position = nt_map_insert(&study->object_positions, label);
    if (!*position && !is_programs_data(study, sample->object))
        *position = foreign;
    if (*position == foreign)
        return NULL;
    if (!*position) {
        const uint64_t peak = nt_object_table_find(&study->result->objects, label)->peak_bytes;
        *NT_VEC_PUSH(&study->objects) = (struct nt_object_study){
            .label = label,
            .bytes = peak,
            .page_log.grain_shift = nt_page_grain_shift(NT_MAX(peak, sample->block_size)),
        };
        *position = study->objects.count;
    }
    struct nt_object_study *object = &study->objects.items[*position - 1];
    object->bytes = NT_MAX(object->bytes, sample->block_size);
    return object;
}

static void add_touch(const struct gatherer *gatherer, const struct nt_sample *touch)
{
    struct nt_study *study = gatherer->study;
    struct nt_object_study *object = touch->flags & NT_ACCESS_REFAULT ? NULL : object_of(study, touch);
    if (!object)
        return;
    const uint64_t page_size = nt_touch_page_size(touch, nt_thread_process(study->catalog, gatherer->thread));
    const uint64_t bytes = page_size * touch->weight;
    nt_histogram_add(&object->faults, gatherer->thread, touch->weight);
    object->touched += bytes;
    uint64_t *area = nt_map_insert(&object->touched_areas, touch->address / NT_MAX(page_size, AREA));
    object->touched_extent += *area ? 0 : NT_MAX(page_size, AREA);
    *area = 1;
    if (!nt_touch_is_first(touch, page_size))
        return;
    nt_page_log_add_touch(&object->page_log, study, gatherer->thread, touch);
    const enum nt_locality locality = nt_machine_locality(study->machine, touch->cpu, touch->node);
    const struct nt_node *node = nt_machine_find_node(study->machine, touch->node);
    gatherer->sums->touched += locality != NT_LOCALITY_UNKNOWN ? bytes : 0;
    gatherer->sums->touched_remotely += locality == NT_LOCALITY_REMOTE && node->has_cpus ? bytes : 0;
}

static bool hardware_says_remote(const struct nt_sample *sample)
{
    return (sample->flags & NT_ACCESS_REMOTE) || sample->level == NT_LEVEL_REMOTE_DRAM ||
           sample->level == NT_LEVEL_REMOTE_CACHE;
}

/** An import may lack the nodes of pages, and yet tell that the CPU's own memory served an access. */
static uint16_t page_node_of(const struct nt_study *study, const struct nt_sample *sample)
{
    if (sample->flags & NT_ACCESS_BASE_ONLY)
        return NT_NO_NODE;
    return sample->node == NT_NO_NODE && sample->level == NT_LEVEL_LOCAL_DRAM
               ? nt_machine_cpu_node(study->machine, sample->cpu)
               : sample->node;
}

static bool is_on_slow_memory(const struct nt_study *study, const struct nt_sample *sample)
{
    const struct nt_node *node = nt_machine_find_node(study->machine, page_node_of(study, sample));
    return node ? nt_node_is_slow(study->machine, node)
                : sample->level == NT_LEVEL_CXL || sample->level == NT_LEVEL_PERSISTENT;
}

static bool is_remote(const struct nt_study *study, const struct nt_sample *sample)
{
    const uint16_t node = page_node_of(study, sample);
    if (is_on_slow_memory(study, sample))
        return false;
    return nt_machine_find_node(study->machine, node)
               ? nt_machine_locality(study->machine, sample->cpu, node) == NT_LOCALITY_REMOTE
               : hardware_says_remote(sample);
}

static bool is_in_kernel(const struct nt_catalog *catalog, const struct nt_sample *sample)
{
    return catalog->modules.items[catalog->frames.items[sample->frame].module].kind == NT_MODULE_KERNEL;
}

/** The one of the thread's sums, beside `kernel`, that the sample's cost goes to; or NULL. */
static uint64_t *account_of(const struct gatherer *gatherer, const struct nt_sample *sample)
{
    struct nt_labels *labels = gatherer->study->labels;
    const uint32_t role = nt_sample_role(labels, sample);
    if (nt_role_is_mpi(role))
        return &gatherer->sums->mpi;
    if (nt_role_is_openmp_wait(role) || nt_frame_runtime(labels, sample->frame) == NT_RUNTIME_OPENMP)
        return &gatherer->sums->openmp;
    return is_in_kernel(labels->catalog, sample) ? NULL : &gatherer->sums->work;
}

static void begin_group(const struct gatherer *gatherer, struct group *group, const struct nt_sample *sample)
{
    struct nt_study *study = gatherer->study;
    if (account_of(gatherer, sample) != &gatherer->sums->work)
        return;
    group->line = nt_label_user_line(study->labels, sample->frame);
    const struct nt_object_study *object =
        sample->flags & NT_ACCESS_ADDRESSED ? object_of(study, sample) : NULL;
    if (!object)
        return;
    group->object = (uint32_t)(object - study->objects.items) + 1;
    group->label = object->label;
    /* Between regions the main thread goes over all data alone, which tells nothing of how it is divided. */
    group->parallel = !gatherer->forks || nt_context_is_parallel(study->catalog, sample->context);
    group->remote = is_remote(study, sample);
    const bool located = group->parallel && !(sample->flags & NT_ACCESS_BASE_ONLY);
    group->has_places = located && !nt_sample_hit_cache(sample);
    group->may_contend = located && gatherer->logs_lines;
}

static void add_memory_accesses(const struct gatherer *gatherer, const struct group *group,
                                const struct nt_sample *sample)
{
    const struct nt_study *study = gatherer->study;
    struct nt_object_study *object = &study->objects.items[group->object - 1];
    const uint16_t number = page_node_of(study, sample);
    const struct nt_node *node = nt_machine_find_node(study->machine, number);
    object->samples += group->samples;
    nt_histogram_add(&object->cost, gatherer->thread, group->cost);
    nt_histogram_add(&object->lines, group->line, group->cost);
    if (is_on_slow_memory(study, sample)) {
        object->first_slow = object->slow_samples ? NT_MIN(object->first_slow, group->first) : group->first;
        object->last_slow = NT_MAX(object->last_slow, group->last);
        object->slow_samples += group->samples;
        nt_histogram_add(&object->slow, gatherer->thread, group->cost);
        nt_histogram_add(&object->slow_nodes, number, group->cost);
    }
    if (node && nt_node_is_fast(node))
        object->fast += group->cost;
    else
        nt_histogram_add(&object->streaming, gatherer->thread,
                         group->cost / (sample->flags & NT_ACCESS_DEPENDENT ? DEPENDENT_DISCOUNT : 1));
    if (!group->parallel)
        return;
    nt_histogram_add(&object->loops, nt_label_loop_line(study->labels, sample->frame), group->cost);
    const struct nt_access sum = {.sample = sample, .thread = gatherer->thread, .cost = group->cost};
    nt_page_log_add_accesses(&object->page_log, &sum, group->samples, number);
}

static void add_group(const struct gatherer *gatherer, const struct group *group)
{
    struct nt_study *study = gatherer->study;
    struct nt_thread_study *sums = gatherer->sums;
    const struct nt_traits *traits = &group->traits;
    const struct nt_sample sample = {.frame = traits->frame,
                                     .object = traits->object,
                                     .context = traits->context,
                                     .cpu = traits->cpu,
                                     .node = traits->node,
                                     .flags = traits->flags,
                                     .level = traits->level};
    sums->samples += group->samples;
    if (sample.cpu != NT_NO_CPU) {
        nt_histogram_add(&sums->cpus, sample.cpu, group->samples);
        nt_histogram_add(&sums->nodes, nt_machine_cpu_node(study->machine, sample.cpu), group->samples);
    }
    sums->kernel += is_in_kernel(study->catalog, &sample) ? group->cost : 0;
    uint64_t *account = account_of(gatherer, &sample);
    if (account)
        *account += group->cost;
    if (account == &sums->work)
        *nt_map_insert(&study->line_costs, nt_line_cost_key(gatherer->thread, group->line)) += group->cost;
    if (!group->object)
        return;
    struct nt_object_study *object = &study->objects.items[group->object - 1];
    object->bytes = NT_MAX(object->bytes, group->largest_block);
    object->largest_block = NT_MAX(object->largest_block, group->largest_block);
    if (!nt_sample_hit_cache(&sample))
        add_memory_accesses(gatherer, group, &sample);
}

static void flush_groups(struct gatherer *gatherer)
{
    NT_VEC_EACH (group, &gatherer->groups)
        add_group(gatherer, group);
    NT_VEC_FREE(&gatherer->groups);
    nt_map_free(&gatherer->positions);
}

static struct nt_traits traits_of(const struct nt_sample *sample)
{
    return (struct nt_traits){.frame = sample->frame,
                              .object = sample->object,
                              .context = sample->context,
                              .cpu = sample->cpu,
                              .node = sample->node,
                              .flags = sample->flags,
                              .level = sample->level};
}

static struct group *group_of(struct gatherer *gatherer, const struct pending *pending)
{
    const struct nt_traits traits = traits_of(&pending->sample);
    uint64_t *position = nt_map_insert(&gatherer->positions, pending->hash);
    if (!*position || !nt_traits_equal(&gatherer->groups.items[*position - 1].traits, &traits)) {
        struct group *group = NT_VEC_PUSH(&gatherer->groups);
        group->traits = traits;
        begin_group(gatherer, group, &pending->sample);
        *position = gatherer->groups.count;
    }
    return &gatherer->groups.items[*position - 1];
}

static void join_group(struct gatherer *gatherer, struct pending *pending)
{
    const struct nt_sample *sample = &pending->sample;
    const uint64_t cost = sample->weight * NT_MAX(sample->latency, 1);
    struct group *group = group_of(gatherer, pending);
    group->last = gatherer->sums->time += cost;
    group->first = group->samples++ ? group->first : group->last;
    group->cost += cost;
    group->largest_block = NT_MAX(group->largest_block, sample->block_size);
    pending->access =
        (struct nt_access){sample, gatherer->thread, group->label, group->line, cost, group->remote};
    pending->object = group->has_places ? group->object : 0;
    pending->may_contend = group->may_contend;
}

static void announce_to_logs(const struct nt_study *study, const struct pending *pending, enum nt_fetch round)
{
    if (pending->object)
        nt_page_log_expect(&study->objects.items[pending->object - 1].page_log, &pending->access, round);
    if (pending->may_contend) {
        nt_line_log_expect(&study->line_log, &pending->access, round);
        nt_stride_log_expect(&study->stride_log, &pending->access, round);
    }
}

static void add_to_logs(struct nt_study *study, const struct pending *pending)
{
    if (pending->object)
        nt_page_log_add_place(&study->objects.items[pending->object - 1].page_log, &pending->access);
    if (pending->may_contend) {
        nt_line_log_add(&study->line_log, &pending->access);
        nt_moment_log_add(&study->moment_log, &pending->access);
        nt_stride_log_add(&study->stride_log, &pending->access);
    }
}

/** Each loop fetches what the next one needs. */
static void flush_pending(struct gatherer *gatherer)
{
    struct pending *const first = gatherer->pending, *const end = first + gatherer->waiting;
    for (const struct pending *pending = first; pending < end; pending++)
        nt_fetch(NT_FETCH_ITEM, &gatherer->positions, pending->hash, gatherer->groups.items,
                 sizeof(struct group));
    for (struct pending *pending = first; pending < end; pending++)
        join_group(gatherer, pending);
    for (enum nt_fetch round = NT_FETCH_POSITION; round <= NT_FETCH_ITEM; round++)
        for (const struct pending *pending = first; pending < end; pending++)
            announce_to_logs(gatherer->study, pending, round);
    for (const struct pending *pending = first; pending < end; pending++)
        add_to_logs(gatherer->study, pending);
    gatherer->waiting = 0;
    if (gatherer->groups.count >= MOST_GROUPS)
        flush_groups(gatherer);
}

static void add_sample(struct gatherer *gatherer, const struct nt_sample *sample)
{
    const struct nt_traits traits = traits_of(sample);
    struct pending *pending = &gatherer->pending[gatherer->waiting++];
    pending->sample = *sample;
    pending->hash = nt_traits_hash(&traits);
    nt_map_prefetch(&gatherer->positions, pending->hash);
    if (gatherer->waiting == MOST_PENDING)
        flush_pending(gatherer);
}

static void visit(void *context, const struct nt_sample *sample)
{
    struct gatherer *gatherer = context;
    nt_result_count(gatherer->study->result, gatherer->thread, sample);
    if (sample->touch)
        add_touch(gatherer, sample);
    else if (sample->weight > 0) /* The rest are of an import's other events, such as its page faults. */
        add_sample(gatherer, sample);
}

void nt_gather_thread(struct nt_study *study, uint32_t thread)
{
    const struct nt_thread *threads = study->catalog->threads.items;
    const struct nt_process_study *process = &study->processes[study->process];
    struct gatherer gatherer = {study, thread, &study->threads[thread],
                                .logs_lines = !study->predicted && nt_thread_count(process) > 1};
    for (uint32_t other = process->first_thread; other < process->end_thread; other++)
        gatherer.forks |= threads[thread].kind == NT_THREAD_MAIN && threads[other].kind == NT_THREAD_OPENMP;
    nt_result_read_thread(study->result, thread, visit, &gatherer);
    flush_pending(&gatherer);
    flush_groups(&gatherer);
}
