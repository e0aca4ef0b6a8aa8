#include "advise/study.h"

#include "advise/case.h"
#include "advise/gather.h"

enum {
    /** Less than this stays in a core's own caches, even beside other data. */
    LEAST_UNCACHED_OBJECT = 64 << 10,
    /** Fewer than this on a stack do not show how much of it is in use. */
    FEW_SAMPLES = 40,
    /** A thread is busy if it ran for one part in so many of the longest. */
    BUSY_PART = 10
};

/** By row of `hosts`, to release with nt_free(). */
static uint32_t *count_ranks_of_hosts(const struct nt_catalog *catalog)
{
    uint32_t *ranks = nt_alloc(catalog->hosts.count, sizeof *ranks);
    NT_VEC_EACH (process, &catalog->processes)
        ranks[process->host] += !process->auxiliary;
    return ranks;
}

static void count_host_ranks(struct nt_study *study)
{
    const struct nt_catalog *studied = study->catalog, *recorded = study->request->recorded->catalog;
    uint32_t *ranks = count_ranks_of_hosts(studied), *recorded_ranks = count_ranks_of_hosts(recorded);
    for (size_t i = 0; i < studied->processes.count; i++) {
        study->processes[i].host_ranks = NT_MAX(ranks[studied->processes.items[i].host], 1U);
        study->processes[i].recorded_host_ranks =
            NT_MAX(recorded_ranks[recorded->processes.items[i].host], 1U);
    }
    nt_free(ranks);
    nt_free(recorded_ranks);
}

void nt_study_init(struct nt_study *study, const struct nt_advice_request *request, struct nt_result *result)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    *study = (struct nt_study){
        .request = request,
        .dataset = result->dataset,
        .catalog = catalog,
        .result = result,
        .labels = &result->labels,
        .predicted = result->dataset != request->recorded,
        .threads = nt_alloc(catalog->threads.count, sizeof *study->threads),
        .processes = nt_alloc(catalog->processes.count, sizeof *study->processes),
    };
    count_host_ranks(study);
    NT_VEC_EACH (usage, &catalog->usages) {
        study->threads[usage->thread].faults += usage->faults;
        study->threads[usage->thread].system_time += usage->system_time;
    }
}

static void forget_process(struct nt_study *study)
{
    NT_VEC_EACH (object, &study->objects) {
        nt_histogram_free(&object->cost);
        nt_histogram_free(&object->lines);
        nt_histogram_free(&object->loops);
        nt_histogram_free(&object->streaming);
        nt_histogram_free(&object->slow);
        nt_histogram_free(&object->slow_nodes);
        nt_histogram_free(&object->faults);
        nt_map_free(&object->touched_areas);
        nt_page_log_free(&object->page_log);
        nt_page_use_free(&object->pages);
    }
    NT_VEC_FREE(&study->objects);
    nt_map_free(&study->object_positions);
    nt_map_free(&study->line_costs);
    nt_line_log_free(&study->line_log);
    nt_moment_log_free(&study->moment_log);
    nt_stride_log_free(&study->stride_log);
}

void nt_study_deinit(struct nt_study *study)
{
    forget_process(study);
    for (size_t i = 0; i < study->catalog->threads.count; i++) {
        nt_histogram_free(&study->threads[i].cpus);
        nt_histogram_free(&study->threads[i].nodes);
    }
    nt_histogram_free(&study->unplaced);
    nt_free(study->threads);
    nt_free(study->processes);
    NT_VEC_EACH (found, &study->cases)
        nt_case_free(found);
    NT_VEC_FREE(&study->cases);
    nt_map_free(&study->case_positions);
}

static void conclude_thread(struct nt_study *study, struct nt_thread_study *thread)
{
    const struct nt_bin *home = nt_histogram_largest(&thread->nodes);
    thread->home = home ? (uint16_t)home->key : NT_NO_NODE;
    /* Most users may not sample the kernel, so its time is missing from the weights. */
    const bool timed = nt_overview_is_timed(&study->result->overview);
    const uint64_t unsampled =
        timed && thread->system_time > thread->kernel ? thread->system_time - thread->kernel : 0;
    study->longest_time = NT_MAX(study->longest_time, thread->time + unsampled);
    study->longest_user_time = NT_MAX(study->longest_user_time, thread->time - thread->kernel);
    study->most_work = NT_MAX(study->most_work, thread->work);
    study->most_samples = NT_MAX(study->most_samples, thread->samples);
    study->processes[study->process].work += thread->work;
    study->total.samples += thread->samples;
    study->total.time += thread->time;
    study->total.mpi += thread->mpi;
    study->total.openmp += thread->openmp;
    study->total.work += thread->work;
}

static void conclude_object(struct nt_study *study, struct nt_object_study *object)
{
    nt_page_log_conclude(&object->page_log, study, &object->pages);
    const uint64_t sampled = nt_page_log_footprint(&object->page_log);
    /* Any program has a few samples at the top of its stack, which say nothing of the rest. */
    const bool is_stray =
        nt_object_row(study, object)->kind == NT_OBJECT_STACK && object->samples < FEW_SAMPLES;
    if ((object->pages.pattern == NT_PAGES_UNKNOWN && !is_stray) || object->bytes == 0)
        object->footprint = NT_MAX(object->bytes, sampled);
    else
        object->footprint = NT_MIN(object->bytes, sampled);
    if (!nt_object_is_uncached(object))
        return;
    NT_VEC_EACH (user, &object->cost.bins)
        study->threads[user->key].memory += user->amount;
    NT_VEC_EACH (user, &object->pages.remote.bins)
        study->threads[user->key].remote += user->amount;
    nt_histogram_add(&study->unplaced, object->label, object->pages.unplaced);
    study->total.memory += object->cost.total;
    study->total.remote += object->pages.remote.total;
    study->processes[study->process].memory += object->cost.total;
}

bool nt_study_next_process(struct nt_study *study)
{
    forget_process(study);
    const struct nt_catalog *catalog = study->catalog;
    if (study->threads_read == catalog->threads.count)
        return false;
    study->process = catalog->threads.items[study->threads_read].process;
    study->machine = nt_process_machine(study->dataset, study->process);
    struct nt_process_study *process = &study->processes[study->process];
    process->first_thread = study->threads_read;
    while (study->threads_read < catalog->threads.count &&
           catalog->threads.items[study->threads_read].process == study->process)
        study->threads_read++;
    process->end_thread = study->threads_read;
    for (uint32_t thread = process->first_thread; thread < process->end_thread; thread++) {
        nt_gather_thread(study, thread);
        conclude_thread(study, &study->threads[thread]);
    }
    NT_VEC_EACH (object, &study->objects)
        conclude_object(study, object);
    nt_line_log_sort(&study->line_log);
    nt_stride_log_conclude(&study->stride_log);
    return true;
}

bool nt_object_is_uncached(const struct nt_object_study *object)
{
    return object->footprint >= LEAST_UNCACHED_OBJECT;
}

bool nt_thread_is_busy(const struct nt_study *study, uint32_t thread)
{
    const struct nt_thread_study *sums = &study->threads[thread];
    /* Workers sleep while their main thread spins in MPI, so their time says little beside its. */
    const bool shares_work = study->catalog->threads.items[thread].kind == NT_THREAD_OPENMP &&
                             sums->work > 0 && sums->work >= study->most_work / BUSY_PART;
    return shares_work ||
           (sums->samples > 0 && sums->time - sums->kernel >= study->longest_user_time / BUSY_PART);
}

bool nt_process_is_memory_bound(const struct nt_study *study, uint32_t process)
{
    return nt_fraction(study->processes[process].memory, study->processes[process].work) >= NT_MEMORY_BOUND;
}
