/* allocation-churn: temporaries whose pages go back to the kernel, and are faulted in again. */
#include "advise/rule.h"
#include "advise/wording.h"

enum {
    /** A container that grows by doubling faults in twice its size, which is no churn. */
    LEAST_ROUNDS = 4,
    LEAST_FAULTS = 50,
    LEAST_PART_OF_MAPPING = 20,
    /** Whatever small block comes next takes the fault when the heap grows. */
    LEAST_TOUCHED = 1 << 20,
    /** Where the kernel's time is not known. A fault takes about this many nanoseconds for each KiB. */
    FAULT_TIME_PER_KIB = 500
};

/** Who hands the pages back. */
enum variant {
    MALLOC,
    PROGRAM
};

static bool is_churned(const struct nt_study *study, const struct nt_object_study *object)
{
    const struct nt_object_facts *facts = nt_object_table_find(&study->result->objects, object->label);
    const uint64_t allocations = facts->allocations / NT_MAX(facts->processes, 1);
    if (nt_object_row(study, object)->kind != NT_OBJECT_HEAP)
        return object->touched >= LEAST_ROUNDS * object->touched_extent && object->touched_extent > 0 &&
               !object->page_log.touches_estimated;
    /* Estimated touches tell no page size, so huge pages would hide the bytes. */
    if (object->page_log.touches_estimated && !facts->estimated && allocations >= LEAST_ROUNDS &&
        facts->probed > 2 * facts->recycled && facts->total_bytes >= LEAST_ROUNDS * facts->summed_bytes)
        return object->faults.total >= allocations;
    const uint64_t held = facts->estimated && !object->page_log.touches_estimated
                              ? NT_MIN(object->bytes, object->touched_extent)
                              : object->bytes;
    /* A team's blocks are many allocations too, and a thinned fault on a huge page overstates its bytes. */
    const bool renewed =
        facts->estimated || facts->total_bytes >= facts->summed_bytes + (LEAST_ROUNDS - 1) * held;
    return renewed && allocations >= LEAST_ROUNDS &&
           object->touched >= NT_MAX(LEAST_ROUNDS * held, LEAST_TOUCHED);
}

/** The thread's time in the kernel goes to its faults alike. That takes in the unmapping too. */
static uint64_t fault_time(const struct nt_study *study, const struct nt_object_study *object,
                           const struct nt_bin *faults)
{
    const struct nt_thread_study *thread = &study->threads[faults->key];
    if (thread->faults == 0)
        return (uint64_t)(nt_fraction(faults->amount, object->faults.total) *
                          (double)(object->touched >> 10) * FAULT_TIME_PER_KIB);
    return (uint64_t)(nt_fraction(faults->amount, NT_MAX(thread->faults, faults->amount)) *
                      (double)thread->system_time);
}

/** Where weights are not time, the same part of the thread's cost. */
static uint64_t cost_of_time(const struct nt_study *study, uint64_t thread, uint64_t time)
{
    if (nt_overview_is_timed(&study->result->overview))
        return time;
    const struct nt_process *process = nt_thread_process(study->catalog, thread);
    const uint64_t duration = NT_MAX(process->end - NT_MIN(process->start, process->end), time);
    return (uint64_t)(nt_fraction(time, duration) * (double)study->threads[thread].time);
}

static void add_object(struct nt_study *study, const struct nt_object_study *object)
{
    const bool mapped = nt_object_row(study, object)->allocator == NT_ALLOCATOR_MMAP;
    struct nt_case *found = nt_case_of(study, &nt_rule_allocation_churn, mapped ? PROGRAM : MALLOC, 0);
    uint64_t cost = 0;
    NT_VEC_EACH (faults, &object->faults.bins) {
        const uint64_t time = cost_of_time(study, faults->key, fault_time(study, object, faults));
        nt_histogram_add(&found->stake, faults->key, time);
        cost += time;
    }
    /* Pages that are kept also stay in the caches and the TLB. */
    nt_histogram_add_all(&found->stake, &object->cost);
    struct nt_case_object *entry = nt_case_add_object(found, study, object, cost);
    const uint32_t touch = nt_label_touch_line(study->labels, object->pages.touch_frame, object->label);
    entry->touch_line = object->pages.touch_frame ? touch : 0;
    nt_histogram_add(&found->faulty, nt_label(study->labels, object->label)->place ? object->label : touch,
                     cost);
    found->samples += object->page_log.touches;
    found->whole += object->faults.total;
    found->work += cost;
    found->amount += object->touched;
}

/** The allocator writes a block's header before the block is known, and that fault goes to the mapping. */
static bool has_own_faults(const struct nt_study *study, const struct nt_object_study *object, uint64_t all)
{
    const bool is_heap = nt_object_row(study, object)->kind == NT_OBJECT_HEAP;
    return object->faults.total > (is_heap ? 0 : all / LEAST_PART_OF_MAPPING);
}

static void examine(struct nt_study *study)
{
    uint64_t faults = 0;
    NT_VEC_EACH (object, &study->objects)
        faults += object->faults.total;
    NT_VEC_EACH (object, &study->objects)
        if (has_own_faults(study, object, faults) && is_churned(study, object))
            add_object(study, object);
}

static bool matters(const struct nt_study *study, const struct nt_case *found)
{
    return found->whole >= LEAST_FAULTS && nt_case_matters(study, found);
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    (void)study;
    finding->problem = nt_text_format(
        "The program allocates and frees %s again and again. Each time the pages go back to the kernel, "
        "which must fault them in and clear them anew%s.",
        nt_phrase_objects(finding).text, nt_phrase_at(finding->objects.items[0].first_touch).text);
    finding->evidence =
        nt_text_format("%s brought in %s, and take %s of the working time in the kernel.",
                       nt_figure_things(found->whole, "page fault").text, nt_figure_bytes(found->amount).text,
                       nt_figure_percent(nt_fraction(found->cost, found->work)).text);
    finding->fix = nt_text_copy("Allocate the data once, outside the loop, and reuse it.");
    if (found->variant == MALLOC)
        nt_text_append(
            &finding->fix,
            " Or, with no change to the program, have glibc keep freed memory: MALLOC_MMAP_MAX_=0 "
            "MALLOC_TRIM_THRESHOLD_=-1, and MALLOC_TOP_PAD_=67108864 if several threads allocate.");
    finding->model = nt_text_copy(
        "The kernel's time for these faults goes, and so does the time at accesses to this data.");
}

const struct nt_rule nt_rule_allocation_churn = {
    .kind = "allocation-churn",
    .scope = NT_SCOPE_PROGRAM,
    .examine = examine,
    .matters = matters,
    .describe = describe,
};
