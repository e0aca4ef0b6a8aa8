/* Touches an array on CPU 0, and then uses it from CPU 2 until NUMA balancing has moved it there. */
#include "work.h"

#include <numaif.h>
#include <sched.h>
#include <unistd.h>

enum {
    SIZE = 1 << 20,
    PAGE = 4096
};

static void move_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
}

int main(void)
{
    move_to(0);
    /* Balancing leaves memory with a policy alone, until the collector has seen where it was first put. */
    CHECK(set_mempolicy(MPOL_LOCAL, NULL, 0) == 0);
    char *array = malloc(SIZE); // allocation
    CHECK(array);
    for (size_t at = 0; at < SIZE; at += PAGE)
        ((volatile char *)array)[at] = 1; // the first touch
    sweep_visibly(array, SIZE, 0.2);
    sleep(2);
    CHECK(set_mempolicy(MPOL_DEFAULT, NULL, 0) == 0);
    move_to(2);
    void *middle = array + SIZE / 2 - (size_t)array % PAGE;
    for (int node = 0; node != 1 && cpu_seconds() < 60; move_pages(0, 1, &middle, NULL, &node, 0))
        sweep_visibly(array, SIZE, 0.1);
    sweep_visibly(array, SIZE, 0.3);
    free(array);
    return 0;
}
