/**
 * Finds the OpenMP runtime's function that a call would have reached without us. Python loads runtimes
 * privately, and its packages bring their own copies, so the answer can depend on who calls.
 */
#ifndef NT_OMPT_BINDING_H
#define NT_OMPT_BINDING_H

#include <stdbool.h>

#define NT_OMP_FUNCTIONS(X)                          \
    X(GOMP_barrier)                                  \
    X(GOMP_barrier_cancel)                           \
    X(GOMP_loop_end)                                 \
    X(GOMP_loop_end_cancel)                          \
    X(GOMP_parallel)                                 \
    X(GOMP_parallel_end)                             \
    X(GOMP_parallel_loop_dynamic)                    \
    X(GOMP_parallel_loop_dynamic_start)              \
    X(GOMP_parallel_loop_guided)                     \
    X(GOMP_parallel_loop_guided_start)               \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_nonmonotonic_dynamic)       \
    X(GOMP_parallel_loop_nonmonotonic_guided)        \
    X(GOMP_parallel_loop_nonmonotonic_runtime)       \
    X(GOMP_parallel_loop_runtime)                    \
    X(GOMP_parallel_loop_runtime_start)              \
    X(GOMP_parallel_loop_static)                     \
    X(GOMP_parallel_loop_static_start)               \
    X(GOMP_parallel_reductions)                      \
    X(GOMP_parallel_sections)                        \
    X(GOMP_parallel_sections_start)                  \
    X(GOMP_parallel_start)                           \
    X(GOMP_sections_end)                             \
    X(GOMP_sections_end_cancel)                      \
    X(GOMP_taskgroup_end)                            \
    X(GOMP_taskwait)                                 \
    X(omp_aligned_alloc)                             \
    X(omp_aligned_calloc)                            \
    X(omp_alloc)                                     \
    X(omp_calloc)                                    \
    X(omp_free)                                      \
    X(omp_get_num_threads)                           \
    X(omp_get_thread_num)                            \
    X(omp_realloc)

#define NT_OMP_ID(name) NT_OMP_##name,
enum nt_omp_function {
    NT_OMP_FUNCTIONS(NT_OMP_ID) NT_OMP_FUNCTION_COUNT
};

struct nt_omp_target {
    void *function;
    bool has_ompt; /**< LLVM's runtime has libgomp's entry points too, and reports those calls itself. */
};

/**
 * The target for the module that holds @p code. Its function is NULL only if no runtime is loaded at all.
 *
 * A module's first call finds all its targets. So the workers of a region need not enter the dynamic loader,
 * whose lock the forking thread holds if it is in a library's constructor.
 */
struct nt_omp_target nt_omp_bind(enum nt_omp_function function, const void *code);

#define NT_OMP_BIND(name, code) nt_omp_bind(NT_OMP_##name, code)

#endif
