/*
 * Each thread, pinned to one of the CPUs given as "CPU,CPU", uses an array on each node given as "NODE,NODE",
 * and then one that it touches first itself; each for the CPU seconds given last.
 */
#include "work.h"

#include <numa.h>
#include <omp.h>
#include <sched.h>

enum {
    SIZE = 1 << 20,
    HUGE_PAGE = 2 << 20,
    MOST = 4
};

static int parse_list(char *text, int numbers[MOST])
{
    int count = 0;
    for (const char *word = strtok(text, ","); word && count < MOST; word = strtok(NULL, ","))
        numbers[count++] = (int)strtol(word, NULL, 10);
    return count;
}

int main(int argc, char **argv)
{
    int cpus[MOST] = {0}, nodes[MOST] = {0};
    CHECK(argc == 4 && parse_list(argv[2], nodes) == 3);
    const int threads = parse_list(argv[1], cpus);
    const double seconds = strtod(argv[3], NULL);
    void *on_first = numa_alloc_onnode(SIZE, nodes[0]);  // on the first node
    void *on_second = numa_alloc_onnode(SIZE, nodes[1]); // on the second node
    void *on_third = numa_alloc_onnode(SIZE, nodes[2]);  // on the third node
    void *arrays[] = {on_first, on_second, on_third};
    for (int turn = 0; turn < threads; turn++) {
#pragma omp parallel num_threads(threads)
        if (omp_get_thread_num() == turn) {
            cpu_set_t set;
            CPU_ZERO(&set);
            CPU_SET(cpus[turn], &set);
            CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
            /* Faults of small pages ahead of the huge ones could fill the ring of a starved collector. */
            char *own = aligned_alloc(HUGE_PAGE, (size_t)16 * SIZE); // touched by its user
            CHECK(own);
            for (size_t at = 0; at < (size_t)16 * SIZE; at += 4096)
                ((volatile char *)own)[at] = 1; // the first touch
            for (int i = 0; i < 3; i++)
                sweep_visibly(arrays[i], SIZE, seconds);
            sweep_visibly(own, SIZE, seconds);
        }
    }
    return 0;
}
