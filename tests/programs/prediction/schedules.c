/* Arrays that are filled under one schedule and used under another. Arguments: MiB of each array, and the
 * milliseconds of CPU time that each thread spends on it. */
#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum schedule {
    SERIAL,
    BLOCKS,
    REVERSED_BLOCKS,
    CYCLIC
};

enum {
    CHUNK = 50000
};

static size_t size;
static double seconds;

static int owner(enum schedule schedule, size_t chunk)
{
    const size_t threads = (size_t)omp_get_num_threads(), block = chunk * threads / (size / CHUNK);
    return (int)(schedule == SERIAL   ? 0
                 : schedule == CYCLIC ? chunk % threads
                 : schedule == BLOCKS ? block
                                      : threads - 1 - block);
}

/* An emulator interrupts nothing but a string instruction in the middle of an access. */
static inline __attribute__((always_inline)) void sweep(char *array, enum schedule schedule)
{
    for (size_t chunk = 0; chunk < size / CHUNK; chunk++) {
        char *to = array + chunk * CHUNK;
        size_t words = CHUNK / 8;
        if (owner(schedule, chunk) == omp_get_thread_num())
            __asm__ volatile("rep stosq" : "+D"(to), "+c"(words) : "a"(1) : "memory");
    }
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) static void use(char *array, enum schedule schedule)
{
#pragma omp parallel
    for (const double start = thread_seconds(); thread_seconds() < start + seconds;)
        sweep(array, schedule);
}

__attribute__((noinline)) static void exercise(char *array, enum schedule filling, enum schedule using)
{
    madvise(array - (size_t)array % 4096, size, MADV_NOHUGEPAGE);
#pragma omp parallel if (filling != SERIAL)
    sweep(array, filling);
    use(array, using);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size = strtoul(argv[1], NULL, 10) << 20;
    seconds = strtod(argv[2], NULL) / 1e3;
    char *serial = malloc(size);
    exercise(serial, SERIAL, BLOCKS);
    char *matching = malloc(size);
    exercise(matching, BLOCKS, BLOCKS);
    char *reversed = malloc(size);
    exercise(reversed, REVERSED_BLOCKS, BLOCKS);
    char *mismatched = malloc(size);
    exercise(mismatched, CYCLIC, BLOCKS);
    char *cyclic = malloc(size);
    exercise(cyclic, CYCLIC, CYCLIC);
    return 0;
}
