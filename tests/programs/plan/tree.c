/* Allocates on thousands of paths through one recursion. Prints how often its thread waited meanwhile. */
#include "show.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    SIZE = 20000,
    DEPTH = 11
};

static int visits;

// NOLINTNEXTLINE(misc-no-recursion): that is the test
static __attribute__((noinline)) void visit(int depth)
{
    void *volatile scratch = malloc(SIZE); // scratch
    if (++visits == DEPTH || visits == (2 << DEPTH) - 1)
        show(visits == DEPTH ? "left" : "right", scratch, SIZE);
    if (depth > 0) {
        visit(depth - 1);
        visit(depth - 1); // to the right
    }
    free(scratch);
}

int main(void)
{
    visit(DEPTH);
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    printf("waits %ld\n", usage.ru_nvcsw);
    return 0;
}
