/* Page faults as the signal sampler meets them: before a thread's first tick, in read(), and not at all. */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    EARLY_BYTES = 200 * PAGE,
    RESIDENT_BYTES = 8 << 20,
    INPUT_BYTES = 256 << 20
};

static char *with_small_pages(char *bytes, size_t size)
{
    CHECK(bytes);
    madvise(bytes - (size_t)bytes % PAGE, size, MADV_NOHUGEPAGE);
    return bytes;
}

static void *fill_at_once(void *bytes)
{
    usleep(200000); /* On a busy machine, its timer may come late. Sleep brings no tick. */
    memset(bytes, 1, EARLY_BYTES);
    compute(0.2);
    return NULL;
}

static void early_faults(void)
{
    char *bytes = with_small_pages(malloc(EARLY_BYTES), EARLY_BYTES);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fill_at_once, bytes) == 0 && pthread_join(thread, NULL) == 0);
    free(bytes);
}

static void read_input(void)
{
    char *input = with_small_pages(malloc(INPUT_BYTES), INPUT_BYTES); // the input
    const int file = open("/dev/zero", O_RDONLY);
    CHECK(read(file, input, INPUT_BYTES) > 0); // filled by the kernel
    close(file);
    sweep(input, 1 << 20, 0.1);
    free(input);
}

static void ignore(int number)
{
    (void)number;
}

/** Each store to `counter` comes straight after time in the kernel, while the faults are elsewhere. */
static void traps(void)
{
    static long counter = 1;
    char *scratch = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(scratch != MAP_FAILED && signal(SIGTRAP, ignore) != SIG_ERR);
    *(volatile long *)&counter = 2;
    for (const double end = cpu_seconds() + 0.4; cpu_seconds() < end;) {
        *(volatile char *)scratch = 1;
        madvise(scratch, PAGE, MADV_DONTNEED);
        for (int i = 0; i < 100; i++)
            __asm__ volatile("int3; movq $3, %0" : "=m"(counter)); // no fault
    }
    sweep(&counter, sizeof counter, 0.2);
}

/** Nearly all the time is in a string instruction on pages that exist, while the faults are elsewhere. */
static void strings(void)
{
    static char resident[RESIDENT_BYTES];
    char *scratch = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(scratch != MAP_FAILED);
    for (const double end = cpu_seconds() + 0.6; cpu_seconds() < end;) {
        *(volatile char *)scratch = 1;
        madvise(scratch, PAGE, MADV_DONTNEED);
        char *to = resident;
        size_t count = sizeof resident;
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(1) : "memory");
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(early_faults), CASE(read_input), CASE(traps), CASE(strings), {0}};
    return run_case(cases, argc, argv);
}
