#include "query/scan.h"

enum {
    MOST_BATCHES = 1 << 15,
    MEASURED_FLAGS = NT_ACCESS_ADDRESSED | NT_ACCESS_STORE | NT_ACCESS_PAGE_MOVED | NT_ACCESS_MODIFIED |
                     NT_ACCESS_TLB_MISS | NT_ACCESS_REMOTE
};

struct scan {
    struct nt_result *result;
    const struct nt_catalog *catalog;
    const struct nt_selection *selection;
    bool needs_frames, needs_objects, needs_contexts, needs_parts;
    /* Of the thread that is being read. */
    uint32_t thread;
    const struct nt_process *process;
    const struct nt_machine *machine;
    bool chosen;
    NT_VEC(struct nt_batch) batches;
    struct nt_batch *last_batch; /**< If there is any. */
    struct nt_map positions;     /**< In `batches`, plus 1, by a hash of the traits. */
};

uint32_t nt_sample_role(struct nt_labels *labels, const struct nt_sample *sample)
{
    const struct nt_catalog *catalog = labels->catalog;
    const uint32_t role = catalog->regions.items[catalog->contexts.items[sample->context].region].role;
    const bool polls = !nt_role_is_mpi(role) && nt_frame_runtime(labels, sample->frame) == NT_RUNTIME_MPI;
    return polls ? NT_ROLE_MPI_POLLING : role;
}

static struct nt_route route_of(struct scan *scan, const struct nt_traits *traits)
{
    const struct nt_node *node = nt_machine_find_node(scan->machine, traits->node);
    return (struct nt_route){
        .locality = nt_locality_of(scan->machine, traits),
        .leaves_package = nt_machine_leaves_package(scan->machine, traits->cpu, traits->node),
        .memory = nt_interner_add_text(&scan->result->memory_kinds, node ? node->memory : "unknown"),
    };
}

static uint16_t part_at(uint64_t offset, uint64_t size, uint32_t parts)
{
    if (offset >= size)
        return NT_NO_PART;
    return (uint16_t)((unsigned __int128)offset * parts / size);
}

static uint64_t key_of(struct scan *scan, enum nt_view view, const struct nt_traits *traits)
{
    struct nt_labels *labels = &scan->result->labels;
    switch (view) {
    case NT_VIEW_OBJECT:
        return nt_label_object(labels, traits->object);
    case NT_VIEW_FUNCTION:
        return nt_label_function(labels, traits->frame);
    case NT_VIEW_LINE:
        return nt_label_line(labels, traits->frame);
    case NT_VIEW_CALLERS:
        return nt_label_call_path(labels, traits->frame);
    case NT_VIEW_REGION:
        return traits->role == NT_ROLE_MPI_POLLING ? nt_label_mpi_polling(labels)
                                                   : nt_label_context(labels, traits->context);
    case NT_VIEW_THREAD:
        return scan->thread;
    case NT_VIEW_RANK:
        return scan->catalog->threads.items[scan->thread].process;
    case NT_VIEW_CPU:
        return nt_cpu_key(scan->process->host, traits->cpu);
    case NT_VIEW_NODE:
        return traits->node;
    case NT_VIEW_CPU_NODE:
        return nt_machine_cpu_node(scan->machine, traits->cpu);
    case NT_VIEW_LEVEL:
        return traits->level < NT_LEVEL_COUNT ? traits->level : NT_LEVEL_UNKNOWN;
    default:
        return traits->part;
    }
}

static void add_to_table(struct scan *scan, struct nt_table *table, const struct nt_batch *batch,
                         const struct nt_route *route)
{
    if (!(batch->traits.flags & NT_ACCESS_ADDRESSED) && table->needs_address)
        return;
    uint64_t keys[NT_MOST_CROSSED_VIEWS] = {0};
    for (size_t i = 0; i < table->grouping.count; i++)
        keys[i] = key_of(scan, table->grouping.views[i], &batch->traits);
    struct nt_row *row = nt_table_row(table, keys);
    nt_measure_add(&row->measure, batch, route);
    if (table->has_parts)
        nt_histogram_add(&row->users, scan->catalog->threads.items[scan->thread].index, batch->weight);
}

static void add_batch(struct scan *scan, const struct nt_batch *batch)
{
    struct nt_result *result = scan->result;
    const struct nt_route route = route_of(scan, &batch->traits);
    nt_measure_add(&result->total, batch, &route);
    NT_VEC_EACH (table, &result->tables)
        add_to_table(scan, table, batch, &route);
}

static void flush_batches(struct scan *scan)
{
    NT_VEC_EACH (batch, &scan->batches)
        add_batch(scan, batch);
    NT_VEC_FREE(&scan->batches);
    nt_map_free(&scan->positions);
}

static struct nt_traits traits_of(const struct scan *scan, const struct nt_sample *sample)
{
    const uint64_t offset =
        sample->flags & NT_ACCESS_BASE_ONLY ? UINT64_MAX : sample->address - sample->block_address;
    const uint32_t role = nt_sample_role(&scan->result->labels, sample);
    return (struct nt_traits){
        .frame = scan->needs_frames ? sample->frame : 0,
        .object = scan->needs_objects ? sample->object : 0,
        .context = scan->needs_contexts ? sample->context : 0,
        .cpu = sample->cpu,
        .part = scan->needs_parts ? part_at(offset, sample->block_size, scan->result->query->parts) : 0,
        .node = sample->node,
        .flags = sample->flags & MEASURED_FLAGS,
        .level = sample->level,
        .role = (uint8_t)NT_MIN(role, UINT8_MAX),
        .latency = sample->weight ? nt_latency_step(sample->latency) : 0,
    };
}

static struct nt_batch *batch_of(struct scan *scan, const struct nt_traits *traits)
{
    if (scan->batches.count > 0 && nt_traits_equal(&scan->last_batch->traits, traits))
        return scan->last_batch;
    uint64_t *position = nt_map_insert(&scan->positions, nt_traits_hash(traits));
    if (!*position || !nt_traits_equal(&scan->batches.items[*position - 1].traits, traits)) {
        NT_VEC_PUSH(&scan->batches)->traits = *traits;
        *position = scan->batches.count;
    }
    return scan->last_batch = &scan->batches.items[*position - 1];
}

static void add_sample(struct scan *scan, const struct nt_sample *sample)
{
    const struct nt_traits traits = traits_of(scan, sample);
    struct nt_batch *batch = batch_of(scan, &traits);
    batch->samples++;
    batch->weight += sample->weight;
    batch->cycles += (double)sample->weight * sample->latency;
    batch->longest = NT_MAX(batch->longest, sample->latency);
    if (scan->batches.count == MOST_BATCHES)
        flush_batches(scan);
}

/** A huge page may span several parts of a block, and each gets its piece. */
static void add_touch_to_parts(struct scan *scan, struct nt_table *table, const struct nt_sample *touch)
{
    const uint64_t page_size = nt_touch_page_size(touch, scan->process), size = touch->block_size;
    const uint32_t parts = scan->result->query->parts;
    const uint64_t offset = touch->address - touch->block_address, into_page = touch->address % page_size;
    if ((touch->flags & NT_ACCESS_REFAULT) || offset >= size)
        return;
    const uint64_t end = offset + NT_MIN(page_size - into_page, size - offset);
    for (uint64_t from = offset - NT_MIN(offset, into_page), to; from < end; from = to) {
        const uint64_t part = part_at(from, size, parts);
        const uint64_t part_end = (uint64_t)(((unsigned __int128)size * (part + 1) + parts - 1) / parts);
        to = NT_MIN(end, part_end);
        uint64_t keys[NT_MOST_CROSSED_VIEWS] = {part};
        nt_histogram_add(&nt_table_row(table, keys)->touchers,
                         scan->catalog->threads.items[scan->thread].index, (to - from) * touch->weight);
    }
}

static void add_touch(struct scan *scan, const struct nt_sample *touch)
{
    struct nt_result *result = scan->result;
    result->overview.touches++;
    if (!nt_passes(scan->selection->processes, scan->catalog->threads.items[scan->thread].process))
        return;
    nt_object_table_add_touch(&result->objects, &result->labels, scan->thread, touch);
    NT_VEC_EACH (table, &result->tables)
        if (table->has_parts && table->grouping.count == 1 &&
            nt_passes(scan->selection->objects, touch->object))
            add_touch_to_parts(scan, table, touch);
}

static void visit(void *context, const struct nt_sample *sample)
{
    struct scan *scan = context;
    if (sample->touch) {
        add_touch(scan, sample);
        return;
    }
    nt_overview_add(&scan->result->overview, scan->catalog, sample);
    if (scan->chosen && nt_selection_has_sample(scan->selection, sample))
        add_sample(scan, sample);
}

void nt_result_read_thread(struct nt_result *result, uint32_t thread, nt_sample_visitor *visitor,
                           void *context)
{
    const struct nt_sample_source *source = &result->dataset->source;
    struct nt_error error;
    if (!source->read(source->state, thread, visitor, context, &error) &&
        result->overview.damaged_threads++ == 0)
        result->overview.damage = error;
}

static void scan_thread(struct scan *scan, uint32_t thread)
{
    const struct nt_dataset *dataset = scan->result->dataset;
    scan->thread = thread;
    scan->process = nt_thread_process(scan->catalog, thread);
    scan->machine = dataset->host_machines.items[scan->process->host];
    scan->chosen = nt_selection_has_thread(scan->selection, scan->catalog, thread);
    nt_result_read_thread(scan->result, thread, visit, scan);
    flush_batches(scan);
}

void nt_scan_samples(struct nt_result *result, const struct nt_selection *selection)
{
    struct scan scan = {.result = result, .catalog = result->dataset->catalog, .selection = selection};
    NT_VEC_EACH (table, &result->tables) {
        const struct nt_grouping *grouping = &table->grouping;
        scan.needs_frames |= nt_grouping_has(grouping, NT_VIEW_FUNCTION) ||
                             nt_grouping_has(grouping, NT_VIEW_LINE) ||
                             nt_grouping_has(grouping, NT_VIEW_CALLERS);
        scan.needs_objects |= nt_grouping_has(grouping, NT_VIEW_OBJECT);
        scan.needs_contexts |= nt_grouping_has(grouping, NT_VIEW_REGION);
        scan.needs_parts |= table->has_parts;
    }
    for (uint32_t thread = 0; thread < scan.catalog->threads.count; thread++)
        scan_thread(&scan, thread);
}
