/* Enters a team of two through each of libgomp's GOMP_parallel functions, called as the compiler would. */
#include "work.h"

#include <stdbool.h>

typedef void body(void *);
#define LOOP(schedule) \
    void GOMP_parallel_loop_##schedule(body *, void *, unsigned, long, long, long, long, unsigned)
#define RUNTIME_LOOP(schedule) \
    void GOMP_parallel_loop_##schedule(body *, void *, unsigned, long, long, long, unsigned)
#define OLD_LOOP(schedule) \
    void GOMP_parallel_loop_##schedule##_start(body *, void *, unsigned, long, long, long, long)
LOOP(static);
LOOP(dynamic);
LOOP(guided);
LOOP(nonmonotonic_dynamic);
LOOP(nonmonotonic_guided);
RUNTIME_LOOP(runtime);
RUNTIME_LOOP(nonmonotonic_runtime);
RUNTIME_LOOP(maybe_nonmonotonic_runtime);
OLD_LOOP(static);
OLD_LOOP(dynamic);
OLD_LOOP(guided);
void GOMP_parallel_loop_runtime_start(body *, void *, unsigned, long, long, long);
void GOMP_parallel(body *, void *, unsigned, unsigned);
void GOMP_parallel_start(body *, void *, unsigned);
void GOMP_parallel_sections(body *, void *, unsigned, unsigned, unsigned);
void GOMP_parallel_sections_start(body *, void *, unsigned, unsigned);
void GOMP_parallel_end(void);
bool GOMP_loop_runtime_next(long *, long *);
void GOMP_loop_end_nowait(void);
unsigned GOMP_sections_next(void);
void GOMP_sections_end_nowait(void);

static void plain(void *sum)
{
    __atomic_fetch_add((long *)sum, 1, __ATOMIC_RELAXED);
}

static void loop(void *sum)
{
    for (long from, to; GOMP_loop_runtime_next(&from, &to);)
        for (long i = from; i < to; i += 3)
            __atomic_fetch_add((long *)sum, i, __ATOMIC_RELAXED);
    GOMP_loop_end_nowait();
}

static void sections(void *sum)
{
    for (unsigned section; (section = GOMP_sections_next());)
        __atomic_fetch_add((long *)sum, section, __ATOMIC_RELAXED);
    GOMP_sections_end_nowait();
}

static void finish(body *own_part, long *sum)
{
    own_part(sum);
    GOMP_parallel_end();
}

int main(void)
{
    long sum = 0;
    GOMP_parallel(plain, &sum, 2, 0);
    GOMP_parallel_sections(sections, &sum, 2, 5, 0);
    GOMP_parallel_loop_static(loop, &sum, 2, 10, 1000, 3, 7, 0);
    GOMP_parallel_loop_dynamic(loop, &sum, 2, 11, 1000, 3, 7, 0);
    GOMP_parallel_loop_guided(loop, &sum, 2, 12, 1000, 3, 7, 0);
    GOMP_parallel_loop_nonmonotonic_dynamic(loop, &sum, 2, 13, 1000, 3, 7, 0);
    GOMP_parallel_loop_nonmonotonic_guided(loop, &sum, 2, 14, 1000, 3, 7, 0);
    GOMP_parallel_loop_runtime(loop, &sum, 2, 15, 1000, 3, 0);
    GOMP_parallel_loop_nonmonotonic_runtime(loop, &sum, 2, 16, 1000, 3, 0);
    GOMP_parallel_loop_maybe_nonmonotonic_runtime(loop, &sum, 2, 17, 1000, 3, 0);
    GOMP_parallel_start(plain, &sum, 2);
    finish(plain, &sum);
    GOMP_parallel_sections_start(sections, &sum, 2, 6);
    finish(sections, &sum);
    GOMP_parallel_loop_static_start(loop, &sum, 2, 18, 1000, 3, 7);
    finish(loop, &sum);
    GOMP_parallel_loop_dynamic_start(loop, &sum, 2, 19, 1000, 3, 7);
    finish(loop, &sum);
    GOMP_parallel_loop_guided_start(loop, &sum, 2, 20, 1000, 3, 7);
    finish(loop, &sum);
    GOMP_parallel_loop_runtime_start(loop, &sum, 2, 21, 1000, 3);
    finish(loop, &sum);
#pragma omp parallel num_threads(2) reduction(task, + : sum) // GOMP_parallel_reductions
    {
#pragma omp task in_reduction(+ : sum)
        sum += 100;
    }
    printf("%ld\n", sum);
    return 0;
}
