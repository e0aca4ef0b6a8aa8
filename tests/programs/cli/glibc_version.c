/* Prints the version of the C library that it runs on, from a thread that first works on a heap block. */
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    CELLS = 1 << 22
};

static void *work(void *unused)
{
    volatile long *cells = calloc(CELLS, sizeof *cells); /* the block */
    while (cells && clock() < CLOCKS_PER_SEC / 4)
        for (size_t i = 0; i < CELLS; i += 8)
            cells[i]++;
    puts(gnu_get_libc_version());
    free((void *)cells);
    return unused;
}

int main(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
