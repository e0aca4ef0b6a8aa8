/**
 * The evidence that the rules judge. It is gathered one process at a time, and only sums outlive a process.
 *
 * A *cost* is a sample's weight, times its latency where the hardware tells that. An *access* is an addressed
 * sample of the program's own work on its own data: no waiting, and nothing of MPI's or OpenMP's.
 */
#ifndef NT_ADVISE_STUDY_H
#define NT_ADVISE_STUDY_H

#include "advise/advice.h"
#include "advise/cache_lines.h"
#include "advise/moments.h"
#include "advise/pages.h"
#include "advise/strides.h"

/** A program is bound by memory from this part of its work on. */
#define NT_MEMORY_BOUND 0.1

struct nt_thread_study {
    uint64_t samples;
    uint64_t time;   /**< The cost of all its samples. */
    uint64_t mpi;    /**< Cost. */
    uint64_t openmp; /**< Cost of waiting, and of the runtime's own code. */
    uint64_t work;   /**< The rest of `time`, but for the kernel. */
    uint64_t memory; /**< Cost of accesses to data that the caches are unlikely to hold. */
    uint64_t remote; /**< The part of `memory` on other nodes. */
    uint64_t kernel; /**< Cost of samples in the kernel. */
    uint64_t faults;
    uint64_t system_time;
    uint64_t touched;          /**< Bytes first touched whose node is known, */
    uint64_t touched_remotely; /**< and those that went to another node than the thread's. */
    struct nt_histogram cpus;  /**< Samples. */
    struct nt_histogram nodes; /**< Samples by the CPU's node. */
    uint16_t home;             /**< The node on which it ran most. */
};

struct nt_process_study {
    uint32_t first_thread, end_thread; /**< Rows of `threads`. */
    uint32_t host_ranks;               /**< That share its host, itself included, */
    uint32_t recorded_host_ranks;      /**< and that did so in the recorded run. */
    uint64_t work;
    uint64_t memory;
};

static inline uint32_t nt_thread_count(const struct nt_process_study *process)
{
    return process->end_thread - process->first_thread;
}

/** An object within the current process. Unless told otherwise, histograms hold cost by row of `threads`. */
struct nt_object_study {
    uint32_t label;
    uint64_t bytes; /**< Its peak size, or else that of its largest block. */
    uint64_t largest_block;
    uint64_t samples;
    struct nt_histogram cost;
    struct nt_histogram lines;      /**< By the label of the user's line. */
    struct nt_histogram loops;      /**< By that of the loop's line, within parallel phases. */
    struct nt_histogram streaming;  /**< What fast memory would speed up. */
    struct nt_histogram slow;       /**< On slow memory. */
    struct nt_histogram slow_nodes; /**< By the page's node. */
    uint64_t slow_samples;
    uint64_t first_slow, last_slow; /**< When those came, by their thread's cost so far. */
    uint64_t fast;                  /**< Cost on fast memory. */
    struct nt_histogram faults;     /**< Their number. */
    uint64_t touched;               /**< Bytes, counting a page each time it is faulted in. */
    struct nt_map touched_areas;
    uint64_t touched_extent;     /**< Bytes of the distinct areas. */
    struct nt_page_log page_log; /**< Of the parallel phases. */
    struct nt_page_use pages;    /**< Drawn from `page_log` when the process has been read. */
    uint64_t footprint;          /**< An estimate of the bytes in use. */
};

struct nt_study {
    const struct nt_advice_request *request;
    const struct nt_dataset *dataset;
    const struct nt_catalog *catalog;
    struct nt_result *result;
    struct nt_labels *labels;
    bool predicted;
    struct nt_thread_study *threads;    /**< By row of `threads`. */
    struct nt_process_study *processes; /**< By row of `processes`. */
    struct nt_thread_study total;       /**< The threads' sums, of the processes so far. */
    struct nt_histogram unplaced;       /**< What of `total.memory` has no node, by the object's label. */
    uint64_t longest_time;              /**< Of any thread: what stands for the run time. */
    uint64_t longest_user_time;         /**< The same without the kernel. */
    uint64_t most_work;                 /**< Of any thread. */
    uint64_t most_samples;              /**< Of any thread. */
    uint32_t threads_read;
    NT_VEC(struct nt_case) cases;
    struct nt_map case_positions;

    /* The current process. */
    uint32_t process;
    const struct nt_machine *machine;
    NT_VEC(struct nt_object_study) objects;
    struct nt_map object_positions;
    struct nt_line_log line_log;
    struct nt_moment_log moment_log;
    struct nt_stride_log stride_log;
    struct nt_map line_costs; /**< Of work, by nt_line_cost_key(). */
};

static inline uint64_t nt_line_cost_key(uint32_t thread, uint32_t line)
{
    return (uint64_t)thread << 32 | line;
}

static inline const struct nt_object *nt_object_row(const struct nt_study *study,
                                                    const struct nt_object_study *object)
{
    return &study->catalog->objects.items[nt_label(study->labels, object->label)->row];
}

/** Of the current process. @p label must have been met in it. */
static inline const struct nt_object_study *nt_study_object(const struct nt_study *study, uint32_t label)
{
    return &study->objects.items[*nt_map_find(&study->object_positions, label) - 1];
}

/** Borrows @p request, and @p result, which is from nt_result_begin() and is filled as the study reads. */
void nt_study_init(struct nt_study *study, const struct nt_advice_request *request, struct nt_result *result);
void nt_study_deinit(struct nt_study *study);

/** Replaces the current process with the next one that has threads. False after the last. */
bool nt_study_next_process(struct nt_study *study);

/** Whether the object is large enough for its place in memory to matter. */
bool nt_object_is_uncached(const struct nt_object_study *object);

/** Whether the thread did enough to matter beside the busiest of the run. */
bool nt_thread_is_busy(const struct nt_study *study, uint32_t thread);

/** A new thread takes whichever row is free, so such a row tells nothing of the part that it works on. */
static inline bool nt_row_changes_hands(const struct nt_study *study, uint32_t thread)
{
    const struct nt_thread *row = &study->catalog->threads.items[thread];
    return row->kind == NT_THREAD_OTHER && row->threads > 1;
}

/** Whether so much of its work is on uncached data that its place on the machine matters. */
bool nt_process_is_memory_bound(const struct nt_study *study, uint32_t process);

#endif
