/* Uses of numatrace.h, sound and unsound. It is C99 and C++. */
#include "work.h"

#include <errno.h>
#include <numatrace.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define MEBIBYTE ((size_t)1 << 20)
#define A_WHILE 0.08

static char *allocate(size_t size)
{
    char *block = (char *)malloc(size);
    CHECK(block);
    return block;
}

/** All the calls, with an early parallel region that has an OpenMP tool loaded. */
static void everything(void)
{
    numatrace_phase_begin("too early for an OpenMP tool");
#pragma omp parallel
    compute(0.001);
    numatrace_phase_end("too early for an OpenMP tool");
    char *block = allocate(MEBIBYTE);
    errno = EDOM;
    numatrace_name_range(block, MEBIBYTE, "grid");
    numatrace_pause();
    CHECK(errno == EDOM);
    memset(block, 0, MEBIBYTE);
    numatrace_resume();
    numatrace_phase_begin("solve");
#pragma omp parallel
    sweep(block, MEBIBYTE, A_WHILE);
    numatrace_phase_end("solve");
    free(block);
    puts("done");
}

static void *resume_elsewhere(void *unused)
{
    numatrace_resume();
    return unused;
}

static void pauses(void)
{
    numatrace_resume();
    numatrace_pause();
    numatrace_pause();
    char *kept = (char *)malloc(MEBIBYTE); /* allocated in the pause */
    char *hidden = allocate(MEBIBYTE);
    for (size_t at = 0; at < MEBIBYTE; at += 4096)
        ((volatile char *)kept)[at] = 0; /* touched in the pause */
#pragma omp parallel
    sweep(hidden, MEBIBYTE, 0.2);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, resume_elsewhere, NULL) == 0 && pthread_join(thread, NULL) == 0);
    sweep(kept, MEBIBYTE, 0.25);
    numatrace_pause();
    sweep(hidden, MEBIBYTE, 0.1);
    free(hidden);
    free(kept);
}

static void phases(void)
{
    char *block = (char *)calloc(1, MEBIBYTE);
    numatrace_phase_begin("outer");
    for (int step = 0; step < 2; step++) {
        char name[16];
        snprintf(name, sizeof name, "step %d", step);
        numatrace_phase_begin(name);
        memset(name, 0, sizeof name);
#pragma omp parallel
        {
            numatrace_phase_begin("kernel");
            sweep(block, MEBIBYTE, A_WHILE);
            numatrace_phase_end("kernel");
        }
        numatrace_phase_end(NULL);
    }
    numatrace_phase_end("outer");
    compute(A_WHILE);
    free(block);
}

#ifdef WITH_MPI
static void messages(void)
{
    numatrace_phase_begin("whole run");
    MPI_Init(NULL, NULL);
    int rank, value = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    numatrace_phase_begin("exchange");
    compute(A_WHILE);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    numatrace_phase_end("exchange");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    numatrace_phase_end("whole run");
}
#endif

static void recurse(int depth) // NOLINT(misc-no-recursion)
{
    numatrace_phase_begin("recursion");
    if (depth > 1)
        recurse(depth - 1);
    numatrace_phase_end("recursion");
}

static void odd_phases(void)
{
    numatrace_phase_end(NULL);
    numatrace_phase_end("never begun");
    numatrace_phase_begin(NULL);
    numatrace_phase_end("");
    numatrace_phase_begin("around");
    recurse(100);
#pragma omp parallel
    {
        numatrace_phase_end("around");
        numatrace_phase_end(NULL);
        numatrace_phase_begin("left open");
    }
    for (int i = 0; i < 1000; i++)
        numatrace_phase_begin("never ended");
#pragma omp parallel
    compute(A_WHILE);
    numatrace_phase_end("around");
    const pid_t child = fork();
    numatrace_phase_begin("after");
    if (child == 0) {
        numatrace_pause();
        _exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child);
    compute(A_WHILE);
}

static void odd_names(void)
{
    static char text[100001];
    for (size_t i = 0; i + 1 < sizeof text; i += 2)
        strcpy(text + i, "\xc3\xa9"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    numatrace_phase_begin(text);
    numatrace_phase_end(text);
    char *block = (char *)calloc(1, MEBIBYTE);
    numatrace_name_range(NULL, MEBIBYTE, "null");
    numatrace_name_range((void *)(UINTPTR_MAX - 8), SIZE_MAX, "wraps");
    numatrace_name_range(block, SIZE_MAX, "%s%n \"<b>\",\033[31m\n");
    numatrace_name_range(block, 0, "empty");
    numatrace_phase_begin("%s%n \"<i>\",\033[31m\n");
    sweep(block, MEBIBYTE, A_WHILE);
    numatrace_phase_end(NULL);
    for (int i = 0; i < 17000; i++) {
        snprintf(text, sizeof text, "name %d", i);
        numatrace_name_range(text, 8, text);
    }
    numatrace_phase_begin("one too many");
    numatrace_phase_end("one too many");
    compute(A_WHILE);
    free(block);
}

static NOT_INLINED void fill(volatile char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 4096)
        bytes[at] = 1; /* filled */
}

static void blocks(void)
{
    char *whole = (char *)malloc(MEBIBYTE); /* the whole block */
    fill(whole, MEBIBYTE);
    sweep(whole, MEBIBYTE, A_WHILE);
    numatrace_name_range(whole, MEBIBYTE, "pressure");
    sweep(whole, MEBIBYTE, A_WHILE);

    char *pool = (char *)malloc(3 * MEBIBYTE); /* the pool */
    fill(pool, 3 * MEBIBYTE);
    numatrace_name_range(pool, MEBIBYTE, "first part");
    numatrace_name_range(pool + MEBIBYTE, 2 * MEBIBYTE, "second part");
    numatrace_name_range(pool + 2 * MEBIBYTE, MEBIBYTE, NULL);
    sweep(pool, 3 * MEBIBYTE, 3 * A_WHILE);
    numatrace_name_range(pool, MEBIBYTE, "reused part");
    sweep(pool, MEBIBYTE, A_WHILE);
    free(pool);
    free(whole);

    static char workspace[MEBIBYTE];
    numatrace_name_range(workspace, MEBIBYTE / 2, "static part");
    sweep(workspace, MEBIBYTE, 2 * A_WHILE);
}

/** Named memory is never used, and then its addresses are. */
static void releases(void)
{
    char *mapped = (char *)mmap(NULL, MEBIBYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    numatrace_name_range(mapped + 4096, MEBIBYTE / 2, "stale");
    CHECK(munmap(mapped, MEBIBYTE) == 0);
    CHECK(mmap(mapped, MEBIBYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
          mapped);
    sweep(mapped, MEBIBYTE, A_WHILE);
    /* After so many, small blocks are no longer followed one by one. */
    for (int i = 0; i < 400000; i++) {
        char *volatile passing = allocate(16 + (size_t)i % 512);
        free(passing);
    }
    for (size_t size = 512; size <= 32768; size *= 64) {
        char *block = allocate(size);
        const uintptr_t address = (uintptr_t)block;
        numatrace_name_range(block, size, "stale");
        free(block);
        block = allocate(size);
        CHECK((uintptr_t)block == address);
        sweep(block, size, A_WHILE);
        free(block);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(everything), CASE(pauses), CASE(phases),   CASE(odd_phases),
                                             CASE(odd_names),  CASE(blocks), CASE(releases),
#ifdef WITH_MPI
                                             CASE(messages),
#endif
                                             {NULL, NULL}};
    return run_case(cases, argc, argv);
}
