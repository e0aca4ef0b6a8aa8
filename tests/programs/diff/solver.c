/* With -DEDITED it is a later version: its lines have shifted, `grid` is filled in parallel, `table` costs
 * four times as much, and `scratch` has replaced `legacy`. Work is measured out in CPU time, so load does not
 * change it. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef EDITED
#line 100
#endif

enum {
    SIZE = 16 << 20
};

static long thread_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static char *own_part(char *array)
{
    return array + (size_t)omp_get_thread_num() * (SIZE / 2);
}

__attribute__((noinline)) static void work_on(char *array, long milliseconds)
{
    for (const long start = thread_milliseconds(); thread_milliseconds() < start + milliseconds;) {
        char *to = own_part(array);
        size_t bytes = SIZE / 2;
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(bytes) : "a"(1) : "memory");
    }
}

int main(void)
{
    omp_set_num_threads(2);
    char *grid = malloc(SIZE);
    char *table = malloc(SIZE);
#ifdef EDITED
    const long table_time = 240;
    char *scratch = malloc(SIZE);
    work_on(scratch, 100);
#pragma omp parallel
    memset(own_part(grid), 1, SIZE / 2);
#else
    const long table_time = 60;
    char *legacy = malloc(SIZE);
    work_on(legacy, 100);
    memset(grid, 1, SIZE);
#endif
    for (int step = 0; step < 4; step++) {
#pragma omp parallel
        work_on(grid, 50);
    }
    for (int step = 0; step < 2; step++) {
#pragma omp parallel
        work_on(table, table_time / 2);
    }
    return 0;
}
