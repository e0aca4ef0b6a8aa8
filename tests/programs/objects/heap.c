/* Memory from every kind of allocation. Each block that a case sweeps must become an object of its line. */
#include "work.h"

#include <fcntl.h>
#include <malloc.h>
#include <numa.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SIZE = 1 << 20,
    NODES = 1000000
};
#define BRIEFLY 0.05

static NOT_INLINED void use(void *block, size_t size)
{
    CHECK(block && block != MAP_FAILED);
    sweep(block, size, BRIEFLY);
}

static void every_function(void)
{
    void *plain = malloc(SIZE);      // by malloc
    void *cleared = calloc(SIZE, 1); // by calloc
    void *seed = malloc(100);
    void *grown = realloc(seed, SIZE);         // by realloc
    void *aligned = aligned_alloc(4096, SIZE); // by aligned_alloc
    void *old_style = memalign(64, SIZE);      // by memalign
    void *posix = NULL;
    CHECK(posix_memalign(&posix, 64, SIZE) == 0); // by posix_memalign
    void *mapped = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // by mmap
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *moved = mremap(page, 4096, SIZE, MREMAP_MAYMOVE); // by mremap
    void *placed = numa_alloc_local(SIZE);                  // by numa_alloc
    void *blocks[] = {plain, cleared, grown, aligned, old_style, posix, mapped, moved, placed};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        use(blocks[i], SIZE);
    for (size_t i = 0; i < 6; i++)
        free(blocks[i]);
}

static void failed_growth(void)
{
    const volatile size_t too_much = (size_t)1 << 60;
    void *block = malloc(SIZE);
    CHECK(!realloc(block, too_much)); // refused by realloc
    use(block, SIZE);
    free(block);
    void *hemmed = mmap(NULL, (size_t)2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mremap(hemmed, SIZE, (size_t)3 * SIZE, 0) == MAP_FAILED); // refused by mremap
    use(hemmed, SIZE);
    const int file = open("grown file", O_RDWR | O_CREAT, 0600);
    CHECK(ftruncate(file, SIZE) == 0);
    void *start = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    use(mremap(start, 4096, SIZE, MREMAP_MAYMOVE), SIZE);
}

/** Two arrays take turns at one address, far more often than the collector looks. */
static void reused_address(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 * SIZE);
    mallopt(M_TRIM_THRESHOLD, 64 * SIZE);
    for (int round = 0; round < 40; round++) {
        void *first = malloc(SIZE); // three quarters
        const size_t address = (size_t)first;
        CHECK(first);
        sweep(first, SIZE, 0.009);
        free(first);
        void *second = malloc(SIZE); // one quarter
        CHECK((size_t)second == address);
        sweep(second, SIZE, 0.003);
        free(second);
    }
}

struct node {
    struct node *next;
    long payload[3];
};

static void linked_list(void)
{
    static struct node *nodes[NODES];
    for (size_t i = 0; i < NODES; i++) {
        nodes[i] = malloc(sizeof(struct node)); // a node
        CHECK(nodes[i]);
    }
    for (size_t i = 0; i < NODES; i++)
        nodes[i]->next = nodes[(i + 104729) % NODES];
    struct node *volatile cursor = nodes[0];
    for (const double end = cpu_seconds() + 0.6; cpu_seconds() < end;) {
        struct node *node = cursor;
        for (int step = 0; step < 100000; step++)
            node = node->next;
        cursor = node;
    }
}

static void small_neighbours(void)
{
    void *left = malloc(256);  // small left
    void *right = malloc(256); // small right
    use(left, 256);
    use(right, 256);
    free(left);
    free(right);
}

static void *fill_second_half(void *block)
{
    memset((char *)block + (size_t)64 * SIZE, 1, (size_t)192 * SIZE); // filled by the thread
    __asm__ volatile("" ::: "memory");
    return NULL;
}

static void first_touches(void)
{
    const size_t size = (size_t)256 * SIZE;
    char *shared = malloc(size); // touched by two
    CHECK(shared);
    madvise(shared - (size_t)shared % 4096, size, MADV_NOHUGEPAGE);
    memset(shared, 1, (size_t)64 * SIZE);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fill_second_half, shared) == 0 && pthread_join(thread, NULL) == 0);
    use(shared, size);
    free(shared);
}

static void recycled_pages(void)
{
    mallopt(M_MMAP_THRESHOLD, 16 * SIZE);
    mallopt(M_TRIM_THRESHOLD, 64 * SIZE);
    void *earlier = malloc((size_t)4 * SIZE);
    use(earlier, (size_t)4 * SIZE);
    free(earlier);
    void *later = malloc((size_t)4 * SIZE); // on recycled pages
    use(later, (size_t)4 * SIZE);
    free(later);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(every_function),   CASE(failed_growth), CASE(reused_address), CASE(linked_list),
        CASE(small_neighbours), CASE(first_touches), CASE(recycled_pages), {0}};
    return run_case(cases, argc, argv);
}
