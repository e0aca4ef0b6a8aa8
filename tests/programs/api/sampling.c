/* Uses of the sampling library. The second argument names the sampler. Each case checks what it gets. */
#include "hardware/stand_in.h"
#include "work.h"

#include <dirent.h>
#include <numatrace_sampling.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) CHECK((call) == NUMATRACE_OK)
#define REFUSED(call, words) CHECK((call) == NUMATRACE_INVALID && strstr(error.message, words))

enum {
    MOST_SAMPLES = 1 << 16,
    DATA_SIZE = 1 << 20
};

struct collected {
    struct numatrace_sampler *sampler;
    struct numatrace_sample samples[MOST_SAMPLES];
    _Atomic size_t count;
    struct numatrace_batch totals;
    _Atomic bool held; /* The callback does not return meanwhile. */
};

static const char *sampler_name;
static struct collected first, second;
static struct numatrace_error error;
static char data[3][DATA_SIZE];

static pid_t own_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

static void collect(const struct numatrace_batch *batch, void *context)
{
    struct collected *all = context;
    CHECK(own_id() != getpid());
    CHECK(numatrace_sampler_flush(all->sampler, NULL) == NUMATRACE_INVALID);
    CHECK(numatrace_sampler_stop(all->sampler, NULL) == NUMATRACE_INVALID);
    OK(numatrace_sampler_remove_thread(all->sampler, 0, NULL));
    for (size_t i = 0; i < batch->count && all->count < MOST_SAMPLES; i++, all->count++)
        all->samples[all->count] = *batch->samples[i];
    all->totals.unit = batch->unit;
    all->totals.lost += batch->lost;
    all->totals.lost_to_full_buffers += batch->lost_to_full_buffers;
    all->totals.lost_to_throttling += batch->lost_to_throttling;
    while (all->held)
        usleep(1000);
}

static void start(struct collected *all, uint32_t rate)
{
    const struct numatrace_sampler_options options = {
        .size = sizeof options, .callback = collect, .context = all, .sampler = sampler_name, .rate = rate};
    if (numatrace_sampler_start(&options, &all->sampler, &error) != NUMATRACE_OK) {
        puts(error.message);
        exit(3);
    }
}

/** With a @p thread of 0, of any. */
static size_t count_in(const struct collected *all, pid_t thread, const char *bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += (!thread || all->samples[i].thread == thread) &&
                 all->samples[i].address - (uintptr_t)bytes < DATA_SIZE;
    return count;
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

extern const char __start_sweeping[], __stop_sweeping[];
static __attribute__((noinline, section("sweeping"))) void work_on(char *bytes)
{
    sweep(bytes, DATA_SIZE, 0.12);
}

/** On a busy machine a thread can miss most of the scheduler's ticks, which the signal sampler needs. */
static void work_until_sampled(const struct collected *all, char *bytes)
{
    for (int round = 0; round < 30 && count_in(all, own_id(), bytes) < 12; round++) {
        work_on(bytes);
        OK(numatrace_sampler_flush(all->sampler, NULL));
    }
}

static void fields(void)
{
    memset(data, 1, sizeof data);
    start(&first, 0);
    const uint64_t began = now();
    OK(numatrace_sampler_add_thread(first.sampler, 0, NULL));
    OK(numatrace_sampler_add_thread(first.sampler, own_id(), NULL));
    const double before = cpu_seconds();
    work_until_sampled(&first, data[0]);
    const double used = 1e9 * (cpu_seconds() - before);
    OK(numatrace_sampler_remove_thread(first.sampler, 0, NULL));
    OK(numatrace_sampler_flush(first.sampler, NULL));
    const size_t count = first.count;
    work_on(data[1]);
    CHECK(strcmp(numatrace_sampler_name(first.sampler), sampler_name) == 0);
    OK(numatrace_sampler_stop(first.sampler, NULL));
    CHECK(first.count == count && count_in(&first, own_id(), data[0]) >= 8);
    CHECK(first.totals.unit == NUMATRACE_UNIT_NANOSECONDS && first.totals.lost == 0);
    uint64_t time = began, weight = 0;
    for (const struct numatrace_sample *sample = first.samples; sample < first.samples + count; sample++) {
        CHECK(sample->time >= time && sample->time <= now() && sample->cpu >= 0 && sample->cpu_node >= 0);
        time = sample->time;
        weight += sample->weight;
        if (sample->address - (uintptr_t)data[0] >= DATA_SIZE)
            continue;
        CHECK(sample->ip >= (uintptr_t)__start_sweeping && sample->ip < (uintptr_t)__stop_sweeping);
        CHECK((sample->flags & NUMATRACE_SAMPLE_ADDRESSED) && (sample->flags & NUMATRACE_SAMPLE_STORE));
        CHECK(sample->page_node >= 0 || (sample->flags & NUMATRACE_SAMPLE_INFERRED));
        CHECK(sample->level == NUMATRACE_LEVEL_UNKNOWN && sample->latency == 0);
    }
    CHECK((double)weight > used / 3 && (double)weight < used * 3);
}

static pthread_barrier_t barrier;
static pid_t workers[2];

static void *worker(void *context)
{
    pid_t *id = context;
    *id = own_id();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    work_until_sampled(&second, data[id - workers]);
    return NULL;
}

/** Two samplers at once, each with its own choice of threads, which end without being removed. */
static void chosen_threads(void)
{
    start(&first, 0);
    start(&second, 0);
    pthread_t threads[2];
    pthread_barrier_init(&barrier, NULL, 3);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, &workers[i]) == 0);
    pthread_barrier_wait(&barrier);
    OK(numatrace_sampler_add_thread(first.sampler, workers[0], NULL));
    OK(numatrace_sampler_add_thread(second.sampler, workers[0], NULL));
    OK(numatrace_sampler_add_thread(second.sampler, workers[1], NULL));
    pthread_barrier_wait(&barrier);
    work_on(data[2]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    OK(numatrace_sampler_stop(first.sampler, NULL));
    OK(numatrace_sampler_stop(second.sampler, NULL));
    CHECK(count_in(&first, workers[0], data[0]) >= 8 && count_in(&first, 0, data[1]) == 0);
    CHECK(count_in(&second, workers[0], data[0]) >= 8 && count_in(&second, workers[1], data[1]) >= 8);
    CHECK(count_in(&first, 0, data[2]) + count_in(&second, 0, data[2]) == 0);
}

static void slow_callback(void)
{
    start(&first, 20000);
    first.held = true;
    OK(numatrace_sampler_add_thread(first.sampler, 0, NULL));
    while (first.count == 0)
        compute(0.01);
    compute(0.4);
    first.held = false;
    OK(numatrace_sampler_flush(first.sampler, NULL));
    compute(0.01);
    OK(numatrace_sampler_stop(first.sampler, NULL));
    CHECK(first.totals.lost_to_full_buffers > 100 && first.totals.lost >= first.totals.lost_to_full_buffers);
}

static size_t count_entries(const char *path)
{
    DIR *directory = opendir(path);
    CHECK(directory);
    size_t count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static size_t count_lines(const char *path, const char *word)
{
    FILE *file = fopen(path, "r");
    size_t count = 0;
    for (char line[512]; file && fgets(line, sizeof line, file);)
        count += strstr(line, word) != NULL;
    if (file)
        fclose(file);
    return count;
}

static void nothing_is_left(void)
{
    const size_t descriptors = count_entries("/proc/self/fd");
    const size_t rings = count_lines("/proc/self/maps", "perf_event");
    for (int round = 0; round < 20; round++) {
        start(&first, 10000);
        for (int i = 0; i < 10; i++) {
            OK(numatrace_sampler_remove_thread(first.sampler, 0, NULL));
            OK(numatrace_sampler_add_thread(first.sampler, 0, NULL));
            compute(0.001);
        }
        OK(numatrace_sampler_stop(first.sampler, NULL));
    }
    CHECK(count_entries("/proc/self/fd") == descriptors && count_lines("/proc/self/timers", "ID:") == 0);
    CHECK(count_lines("/proc/self/maps", "perf_event") == rings);
}

static void misuse(void)
{
    struct {
        struct numatrace_sampler_options known;
        uint64_t later;
    } options = {.later = 1};
    struct numatrace_sampler *sampler;
    REFUSED(numatrace_sampler_start(NULL, &sampler, &error), "NULL");
    REFUSED(numatrace_sampler_start(&options.known, NULL, &error), "NULL");
    REFUSED(numatrace_sampler_start(&options.known, &sampler, &error), "options.size");
    options.known.size = sizeof options;
    REFUSED(numatrace_sampler_start(&options.known, &sampler, &error), "newer");
    options.later = 0;
    REFUSED(numatrace_sampler_start(&options.known, &sampler, &error), "options.callback");
    options.known.callback = collect;
    options.known.sampler = "none";
    REFUSED(numatrace_sampler_start(&options.known, &sampler, &error), "\"none\": expected auto");
    options.known.sampler = NULL;
    options.known.rate = UINT32_MAX;
    REFUSED(numatrace_sampler_start(&options.known, &sampler, &error),
            "options.rate is 4294967295: expected");
    CHECK(!sampler);
    REFUSED(numatrace_sampler_add_thread(NULL, 0, &error), "NULL");
    REFUSED(numatrace_bandwidth_read(NULL, NULL, &error), "NULL");
    OK(numatrace_sampler_stop(NULL, NULL));

    options.known.rate = 0;
    OK(numatrace_sampler_start(&options.known, &sampler, NULL));
    REFUSED(numatrace_sampler_add_thread(sampler, -1, &error), "no thread -1");
    const pid_t child = fork();
    if (child == 0) {
        REFUSED(numatrace_sampler_stop(sampler, &error), "parent");
        _exit(0);
    }
    REFUSED(numatrace_sampler_add_thread(sampler, child, &error), "no thread");
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    OK(numatrace_sampler_stop(sampler, NULL));
}

/** Weak, so that its first instruction stays its access. */
__attribute__((weak)) long load_word(const long *word)
{
    return *word;
}

/** Under the stand-in for the kernel. */
static void hardware(void)
{
    memset(data, 1, sizeof data);
    start(&first, 0);
    OK(numatrace_sampler_add_thread(first.sampler, 0, NULL));
    stand_in_sample(&(struct operation){REMOTE_LOAD, false, (uintptr_t)load_word, (uintptr_t)data[1], 4000});
    puts(numatrace_sampler_name(first.sampler));
    OK(numatrace_sampler_stop(first.sampler, NULL));
    const struct numatrace_sample *sample = first.samples;
    CHECK(first.count == 1 && first.totals.unit == NUMATRACE_UNIT_ACCESSES && sample->weight == 4000);
    CHECK(sample->ip == (uintptr_t)load_word && sample->address == (uintptr_t)data[1] &&
          sample->page_node >= 0);
    CHECK(sample->flags == (NUMATRACE_SAMPLE_ADDRESSED | NUMATRACE_SAMPLE_LOAD));
    CHECK(sample->level == NUMATRACE_LEVEL_REMOTE_DRAM && sample->latency == 420);
}

/** Likewise, where the hardware sampler opens but never delivers. */
static void silence(void)
{
    start(&first, 0);
    OK(numatrace_sampler_add_thread(first.sampler, 0, NULL));
    for (int round = 0; round < 4; round++) {
        work_on(data[0]);
        OK(numatrace_sampler_flush(first.sampler, NULL));
    }
    printf("%s %s\n", numatrace_sampler_name(first.sampler), first.count ? "sampled" : "silent");
    OK(numatrace_sampler_stop(first.sampler, NULL));
}

static void bandwidth(void)
{
    struct numatrace_bandwidth *counters;
    const struct numatrace_bandwidth_reading *reading;
    if (numatrace_bandwidth_start(&counters, &error) == NUMATRACE_UNAVAILABLE && !counters) {
        puts(error.message);
        return;
    }
    usleep(200000);
    OK(numatrace_bandwidth_read(counters, &reading, NULL));
    for (size_t i = 0; i < reading->count; i++) {
        const struct numatrace_traffic *traffic = reading->traffic[i];
        printf("%u,%s,%s,%ld,%ld,%ld,%lu\n", traffic->socket, traffic->memory,
               traffic->controller ? traffic->controller : "all", traffic->read, traffic->written,
               traffic->total, reading->duration);
    }
    numatrace_bandwidth_stop(counters);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(fields),          CASE(chosen_threads), CASE(slow_callback),
                                             CASE(nothing_is_left), CASE(misuse),         CASE(hardware),
                                             CASE(silence),         CASE(bandwidth),      {NULL, NULL}};
    sampler_name = argc > 2 ? argv[2] : NULL;
    return run_case(cases, argc, argv);
}
