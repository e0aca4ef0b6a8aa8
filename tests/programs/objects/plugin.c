/* A library with a static named DATA, a function named WORK, and an array that its constructor allocates. */
#include "work.h"

enum {
    SIZE = 1 << 20
};

#ifndef DATA
#define DATA plugin_data
#define WORK plugin_work
#endif

static char DATA[SIZE];
static void *early_array;
void work(double seconds);
void *get_early_array(void);

__attribute__((constructor)) static void allocate_early(void)
{
    early_array = malloc(SIZE); // in a constructor
}

__attribute__((destructor)) static void release(void)
{
    free(early_array);
}

static NOT_INLINED void WORK(double seconds)
{
    sweep(DATA, SIZE, seconds);
}

void work(double seconds)
{
    WORK(seconds);
}

void *get_early_array(void)
{
    return early_array;
}
