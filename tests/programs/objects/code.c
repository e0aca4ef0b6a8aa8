/* Code that is reached by two callers, that lies in the vDSO, and that is generated at run time. */
#include "work.h"

#include <sys/mman.h>
#include <unistd.h>

static char data[1 << 20];

static NOT_INLINED void shared_kernel(double seconds)
{
    sweep(data, sizeof data, seconds);
}

static NOT_INLINED void heavy_caller(double seconds)
{
    shared_kernel(3 * seconds);
    data[0] = 1;
}

static NOT_INLINED void light_caller(double seconds)
{
    shared_kernel(seconds);
    data[0] = 2;
}

static void two_callers(void)
{
    volatile double seconds = 0.15;
    heavy_caller(seconds);
    light_caller(seconds);
}

static void in_the_vdso(void)
{
    struct timespec now;
    for (const double end = cpu_seconds() + 0.3; cpu_seconds() < end;)
        for (int i = 0; i < 100000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

/** Prints the path of its perf map, which the caller removes. */
static void generated(void)
{
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec rdi; jnz; ret */
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, count_down, sizeof count_down);
    CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map && fprintf(map, "%zx %zx jitted loop\n", (size_t)code, sizeof count_down) > 0 &&
          fclose(map) == 0);
    puts(path);
    for (const double end = cpu_seconds() + 0.3; cpu_seconds() < end;)
        ((void (*)(long))code)(10000000);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(two_callers), CASE(in_the_vdso), CASE(generated), {0}};
    return run_case(cases, argc, argv);
}
