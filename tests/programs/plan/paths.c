/* Gets memory in every way that C has, fills it on one thread, and shows where it is. */
#include "show.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIZE = 4 * MEBIBYTE
};

static char table[SIZE];
char other_table[SIZE];

static __attribute__((noinline)) void *fill_and_show(const char *name, void *block)
{
    if (errno != 0 || !block || block == MAP_FAILED)
        abort();
    show(name, memset(block, 1, SIZE), SIZE);
    errno = 0;
    return block;
}

static __attribute__((noinline)) void *checked_malloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static __attribute__((noinline)) void *make_field(const char *name)
{
    char *field = malloc(SIZE); // field
    return fill_and_show(name, field);
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the blocks stay, so that each gets pages of its own
static void use_allocators(void)
{
    fill_and_show("malloc", malloc(SIZE));                   // by malloc
    fill_and_show("calloc", calloc(SIZE, 1));                // by calloc
    fill_and_show("realloc", realloc(malloc(100), SIZE));    // by realloc
    fill_and_show("aligned", aligned_alloc(MEBIBYTE, SIZE)); // by aligned_alloc
    fill_and_show("wrapped", checked_malloc(SIZE));          // by a wrapper
    fill_and_show("unplanned", checked_malloc(SIZE));
    omp_get_max_threads();
    errno = 0; /* The start of LLVM's runtime sets it. */
    fill_and_show("openmp", omp_alloc(SIZE, omp_default_mem_alloc)); // by omp_alloc
    char *left = malloc(SIZE), *right = malloc(SIZE);                // two on a line
    fill_and_show("left", left);
    fill_and_show("right", right);
    void *first = make_field("first");
    void *second = make_field("second"); // the second field
    free(first);
    free(second);
}
// NOLINTEND(clang-analyzer-unix.Malloc)

static void grow_mapping(void)
{
    char *mapped = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // by mmap
    fill_and_show("mmap", mapped);
    fill_and_show("mremap", mremap(mapped, SIZE, 2 * (size_t)SIZE, MREMAP_MAYMOVE));
}

/** Three blocks in turn on the same pages of the heap. */
static void recycle(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 * SIZE);
    mallopt(M_TRIM_THRESHOLD, 8 * SIZE);
    free(fill_and_show("earlier", malloc(SIZE)));
    free(fill_and_show("recycled", malloc(SIZE))); // on recycled pages
    free(fill_and_show("later", malloc(SIZE)));
}

static void use_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void *(*make)(size_t) = (void *(*)(size_t))dlsym(library, "make");
    errno = 0;
    fill_and_show("library", make(SIZE));
    fill_and_show("library_table", dlsym(library, "library_table"));
}

int main(int argc, char **argv)
{
    const int first_descriptor = dup(0);
    close(first_descriptor);
    fill_and_show("table", table);
    fill_and_show("other_table", other_table);
    use_allocators();
    grow_mapping();
    if (argc > 1)
        use_library(argv[1]);
    recycle();
    return dup(0) != first_descriptor || wait(NULL) != -1;
}
