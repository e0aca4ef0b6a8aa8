/**
 * The few parts of the OMPT interface that we use, with the values that the OpenMP 5.2 specification fixes.
 * omp-tools.h comes only with some compilers, and older ones lack values that newer runtimes send.
 */
#ifndef NT_OMPT_INTERFACE_H
#define NT_OMPT_INTERFACE_H

#include <stdint.h>

union ompt_data {
    uint64_t value;
    void *pointer;
};

typedef void ompt_function(void);
typedef ompt_function *ompt_lookup(const char *name);

struct ompt_start_result {
    int (*initialize)(ompt_lookup *lookup, int device, union ompt_data *tool);
    void (*finalize)(union ompt_data *tool);
    union ompt_data tool;
};

enum ompt_callback {
    OMPT_THREAD_BEGIN = 1,
    OMPT_THREAD_END = 2,
    OMPT_PARALLEL_BEGIN = 3,
    OMPT_PARALLEL_END = 4,
    OMPT_TASK_SCHEDULE = 6,
    OMPT_IMPLICIT_TASK = 7,
    OMPT_SYNC_REGION_WAIT = 16,
    OMPT_WORK = 20,
};

enum ompt_endpoint {
    OMPT_SCOPE_BEGIN = 1,
    OMPT_SCOPE_END = 2
};

enum ompt_work {
    OMPT_WORK_LOOP = 1,
    OMPT_WORK_SECTIONS = 2,
    OMPT_WORK_LOOP_STATIC = 10,
    OMPT_WORK_LOOP_OTHER = 13
};

enum ompt_sync {
    OMPT_SYNC_BARRIER = 1,
    OMPT_SYNC_BARRIER_EXPLICIT = 3,
    OMPT_SYNC_TASKWAIT = 5,
    OMPT_SYNC_TASKGROUP = 6,
    OMPT_SYNC_REDUCTION = 7,
};

enum ompt_task_status {
    OMPT_TASK_YIELD = 2,
    OMPT_TASK_SWITCH = 7
};

enum {
    OMPT_TASK_INITIAL = 1
};

#endif
