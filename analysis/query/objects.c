#include "query/objects.h"

#include "base/page.h"
#include "query/dataset.h"

enum {
    /** A page is a small part of a block that holds more than this many. */
    FEW_PAGES = 4,
    /** A line cannot stand for library code that touched this many times as much. */
    FAR_MORE = 10,
    LARGEST_PAGE_SHIFT = 40
};

static struct nt_object_facts *facts_of(struct nt_object_table *table, uint32_t label)
{
    uint64_t *position = nt_map_insert(&table->positions, label);
    if (!*position) {
        NT_VEC_PUSH(&table->facts);
        *position = table->facts.count;
    }
    return &table->facts.items[*position - 1];
}

static bool has_page_size(const struct nt_sample *touch)
{
    return touch->size > 0 && touch->size - 1 <= LARGEST_PAGE_SHIFT;
}

uint64_t nt_touch_page_size(const struct nt_sample *touch, const struct nt_process *process)
{
    if (has_page_size(touch))
        return UINT64_C(1) << (touch->size - 1);
    return process->page_size ? process->page_size : NT_PAGE_SIZE;
}

bool nt_touch_is_first(const struct nt_sample *touch, uint64_t page_size)
{
    if (touch->flags & NT_ACCESS_REFAULT)
        return false;
    if (touch->block_size / FEW_PAGES <= page_size || (touch->flags & NT_ACCESS_ESTIMATED))
        return true;
    /* A large block shares its outer pages with the allocator's headers and with its neighbours. */
    const uint64_t page = touch->address - touch->address % page_size;
    return page >= touch->block_address && page + page_size <= touch->block_address + touch->block_size;
}

void nt_object_table_add_touch(struct nt_object_table *table, struct nt_labels *labels, uint32_t thread,
                               const struct nt_sample *touch)
{
    const uint32_t label = nt_label_object(labels, touch->object);
    if (!nt_label(labels, label)->row)
        return;
    struct nt_object_facts *facts = facts_of(table, label);
    const uint64_t page_size = nt_touch_page_size(touch, nt_thread_process(labels->catalog, thread));
    facts->refaults += touch->flags & NT_ACCESS_REFAULT ? touch->weight : 0;
    if (!nt_touch_is_first(touch, page_size))
        return;
    struct nt_touches *touches = &facts->touches;
    const uint64_t bytes = touch->weight * page_size;
    touches->faults += touch->weight;
    touches->estimated |= (touch->flags & NT_ACCESS_ESTIMATED) != 0;
    nt_histogram_add(&touches->lines, nt_label_touch_line(labels, touch->frame, label), bytes);
    nt_histogram_add(&touches->threads, labels->catalog->threads.items[thread].index, bytes);
    if (touch->node != NT_NO_NODE)
        nt_histogram_add(&touches->nodes, touch->node, bytes);
    if (has_page_size(touch))
        nt_histogram_add(&touches->page_sizes, page_size, bytes);
}

/** The sum over the blocks. When the unreleased ones were made is not known; they count from the first. */
static double summed_lifetime(const struct nt_object_use *use, const struct nt_process *process)
{
    const uint64_t live = use->allocations - NT_MIN(use->releases, use->allocations);
    const uint64_t rest = process->end - NT_MIN(use->first_allocated, process->end);
    return (double)use->lifetime + (double)live * (double)rest;
}

/** What one process has of a label. That may be several objects, as from the threads of a team. */
struct holding {
    uint64_t peak_bytes;
    uint64_t from, until;
};

/** The peaks of objects that lived at the same time are taken to have met. */
static void add_peak(struct nt_object_facts *facts, struct holding *held, const struct nt_object_use *use)
{
    const uint64_t until = use->last_released ? use->last_released : UINT64_MAX;
    const bool first = held->until == 0, together = use->first_allocated < held->until && held->from < until;
    const uint64_t peak =
        together ? held->peak_bytes + use->peak_bytes : NT_MAX(held->peak_bytes, use->peak_bytes);
    facts->processes += first;
    facts->peak_bytes = NT_MAX(facts->peak_bytes, peak);
    facts->summed_bytes += peak - held->peak_bytes;
    *held = (struct holding){peak, first ? use->first_allocated : NT_MIN(held->from, use->first_allocated),
                             NT_MAX(held->until, until)};
}

static void add_use(struct nt_object_facts *facts, const struct nt_object_use *use,
                    const struct nt_process *process)
{
    facts->total_bytes += use->total_bytes;
    facts->allocations += use->allocations;
    facts->lifetime += summed_lifetime(use, process);
    facts->probed += use->probed;
    facts->recycled += use->recycled;
    facts->estimated |= use->estimated;
}

static bool is_users(const struct nt_labels *labels, uint64_t line)
{
    const struct nt_spot spot = nt_label(labels, line)->spot;
    return spot.frame && !nt_spot_place(labels->catalog, spot)->system;
}

/** A touch whose stack ends within memset tells no line, so it is no rival to those that do. */
static const struct nt_bin *chief_line(const struct nt_histogram *lines, const struct nt_labels *labels)
{
    const struct nt_bin *chief = NULL;
    NT_VEC_EACH (line, &lines->bins)
        if (is_users(labels, line->key) && (!chief || line->amount > chief->amount))
            chief = line;
    const struct nt_bin *largest = nt_histogram_largest(lines);
    return chief && chief->amount >= largest->amount / FAR_MORE ? chief : largest;
}

static void judge_placement(struct nt_object_facts *facts, const struct nt_labels *labels)
{
    const struct nt_touches *touches = &facts->touches;
    if (nt_object_inherits_pages(facts, touches->lines.total, facts->summed_bytes)) {
        facts->placement = NT_PLACEMENT_INHERITED;
        return;
    }
    const struct nt_bin *line = chief_line(&touches->lines, labels);
    if (!line || !nt_label(labels, line->key)->spot.frame)
        return;
    const bool stray = !touches->estimated && touches->faults <= facts->processes &&
                       touches->lines.total < facts->summed_bytes / FEW_PAGES;
    if (!stray) {
        facts->placement = NT_PLACEMENT_FIRST_TOUCH;
        facts->first_touch = (uint32_t)line->key;
        facts->has_users_line = is_users(labels, line->key);
    }
}

void nt_object_table_add_uses(struct nt_object_table *table, struct nt_labels *labels, const bool *processes)
{
    const struct nt_catalog *catalog = labels->catalog;
    struct holding *holdings = nt_alloc(catalog->object_uses.count, sizeof *holdings);
    struct nt_map positions = {0};
    NT_VEC_EACH (use, &catalog->object_uses) {
        const uint32_t label = nt_label_object(labels, use->object);
        if (!nt_label(labels, label)->row || (processes && !processes[use->process]))
            continue;
        uint64_t *position = nt_map_insert(&positions, (uint64_t)label << 32 | use->process);
        if (!*position)
            *position = positions.count;
        add_peak(facts_of(table, label), &holdings[*position - 1], use);
        add_use(facts_of(table, label), use, &catalog->processes.items[use->process]);
    }
    nt_free(holdings);
    nt_map_free(&positions);
    NT_VEC_EACH (facts, &table->facts)
        facts->lifetime = facts->allocations ? facts->lifetime / (double)facts->allocations : 0;
}

void nt_object_table_finish(struct nt_object_table *table, const struct nt_labels *labels)
{
    NT_VEC_EACH (facts, &table->facts)
        judge_placement(facts, labels);
}

const struct nt_object_facts *nt_object_table_find(const struct nt_object_table *table, uint64_t label)
{
    static const struct nt_object_facts nothing;
    const uint64_t *position = nt_map_find(&table->positions, label);
    return position ? &table->facts.items[*position - 1] : &nothing;
}

void nt_object_table_free(struct nt_object_table *table)
{
    NT_VEC_EACH (facts, &table->facts) {
        nt_histogram_free(&facts->touches.lines);
        nt_histogram_free(&facts->touches.threads);
        nt_histogram_free(&facts->touches.nodes);
        nt_histogram_free(&facts->touches.page_sizes);
    }
    NT_VEC_FREE(&table->facts);
    nt_map_free(&table->positions);
}
