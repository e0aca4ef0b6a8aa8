/*
 * base/memory.h inside the user's program. Using its malloc would move its data, and freeing a large block
 * there would change the threshold from which glibc maps memory: the very behaviour that we measure.
 */
#include "runtime/private_heap.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Small blocks have sizes of 32, 48, 64, 96 and so on. They are reused, and never unmapped. */
enum {
    SMALLEST = 32,
    CLASSES = 19,
    LARGEST_SMALL = SMALLEST << (CLASSES / 2),
    SLAB_SIZE = 256 << 10
};

struct header {
    size_t size; /* With the header. */
    struct header *next_free;
};

static struct heap {
    pthread_mutex_t lock;
    struct header *free_blocks[CLASSES];
    char *slab;
    size_t slab_left;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER};

static NT_THREAD_LOCAL volatile bool locking;

static void lock(void)
{
    locking = true;
    pthread_mutex_lock(&heap.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&heap.lock);
    locking = false;
}

bool nt_private_heap_is_interrupted(void)
{
    return locking;
}

void *nt_private_pages_map(size_t size)
{
    const int program_errno = errno;
    const long pages = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    /* This also keeps the kernel from joining our mappings with the program's. */
    if (pages != -1)
        syscall(SYS_madvise, pages, size, MADV_NOHUGEPAGE);
    errno = program_errno;
    return pages == -1 ? NULL : (void *)pages;
}

void nt_private_pages_unmap(void *pages, size_t size)
{
    syscall(SYS_munmap, pages, size);
}

/* Blocks that are in use stay valid; the free ones are given up. */
void nt_private_heap_reset(void)
{
    heap = (struct heap){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static size_t size_of_class(size_t size_class)
{
    return (size_t)(size_class % 2 ? SMALLEST + SMALLEST / 2 : SMALLEST) << size_class / 2;
}

static size_t class_of(size_t size)
{
    size_t size_class = 0;
    while (size_of_class(size_class) < size)
        size_class++;
    return size_class;
}

static struct header *take_small(size_t size_class)
{
    const size_t size = size_of_class(size_class);
    lock();
    struct header *block = heap.free_blocks[size_class];
    if (block) {
        heap.free_blocks[size_class] = block->next_free;
    } else {
        if (heap.slab_left < size) {
            heap.slab = nt_private_pages_map(SLAB_SIZE);
            heap.slab_left = heap.slab ? SLAB_SIZE : 0;
        }
        if (heap.slab) {
            heap.slab_left -= size;
            block = (struct header *)(heap.slab + heap.slab_left);
        }
    }
    unlock();
    return block ? memset(block, 0, size) : NULL;
}

void *nt_alloc(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) ||
        __builtin_add_overflow(total, sizeof(struct header), &total))
        return NULL;
    const bool small = total <= LARGEST_SMALL;
    struct header *block = small ? take_small(class_of(total)) : nt_private_pages_map(total);
    if (!block)
        return NULL;
    block->size = small ? size_of_class(class_of(total)) : total;
    return block + 1;
}

void *nt_resize(void *block, size_t count, size_t size)
{
    void *fresh = nt_alloc(count, size);
    if (fresh && block) {
        const size_t held = ((struct header *)block - 1)->size - sizeof(struct header);
        memcpy(fresh, block, NT_MIN(held, count * size));
        nt_free(block);
    }
    return fresh;
}

void nt_free(void *block)
{
    if (!block)
        return;
    struct header *header = (struct header *)block - 1;
    if (header->size > LARGEST_SMALL) {
        nt_private_pages_unmap(header, header->size);
        return;
    }
    struct header **list = &heap.free_blocks[class_of(header->size)];
    lock();
    header->next_free = *list;
    *list = header;
    unlock();
}
