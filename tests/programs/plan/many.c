/* Usage: many COUNT. Makes that many blocks, and another one after a pause. */
#include "show.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    SIZE = 12 << 10
};

int main(int argc, char **argv)
{
    const size_t count = strtoul(argv[argc - 1], NULL, 10);
    void **blocks = calloc(count, sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        if (!(blocks[i] = malloc(SIZE))) // many
            abort();
    show("first", blocks[0], SIZE);
    show("last", blocks[count - 1], SIZE);
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
    sleep(3);
    void *late = malloc(MEBIBYTE); // after a pause
    show("late", late, MEBIBYTE);
    free(late);
    free(blocks);
    return 0;
}
