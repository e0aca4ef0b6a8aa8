/* Data that is not on the heap. It is linked with plugin.c; further arguments are builds of that to load in
 * turn. */
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SIZE = 256 << 10
};
#define BRIEFLY 0.05

char global_table[SIZE];
static _Thread_local char per_thread[SIZE];
void *get_early_array(void);
__asm__(".globl absolute_symbol\n.type absolute_symbol, @object\n.set absolute_symbol, 0x4000\n.size "
        "absolute_symbol, 0x100000");

static void *map_file(const char *path)
{
    const int file = open(path, O_RDWR | O_CREAT, 0600);
    CHECK(file >= 0 && ftruncate(file, SIZE) == 0);
    void *bytes = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    CHECK(bytes != MAP_FAILED && close(file) == 0);
    return bytes;
}

static NOT_INLINED void in_threads(void *kept, void *deleted)
{
#pragma omp parallel num_threads(2)
    {
        char local[SIZE] = {0};
        sweep(local, SIZE, BRIEFLY);
        sweep(per_thread, SIZE, BRIEFLY);
    }
    sweep(global_table, SIZE, BRIEFLY);
    sweep(get_early_array(), SIZE, BRIEFLY);
    sweep(kept, SIZE, BRIEFLY);
    sweep(deleted, SIZE, BRIEFLY);
}

int main(int argc, char **argv)
{
    void *kept = map_file("file with spaces"), *deleted = map_file("gone");
    CHECK(unlink("gone") == 0);
    in_threads(kept, deleted);
    void *brief = map_file("unmapped soon");
    sweep(brief, SIZE, 0.02);
    munmap(brief, SIZE);
    for (int round = 0; round < 10; round++) {
        for (int i = 1; i < argc; i++) {
            void *library = dlopen(argv[i], RTLD_NOW);
            CHECK(library);
            ((void (*)(double))dlsym(library, "work"))(0.005 * i * i);
            dlclose(library);
        }
    }
    return 0;
}
