/* The reader of perf's rings, against a stand-in for the kernel's side. */
#include "base/compiler.h"
#include "base/hash.h"
#include "decode/perf_ring.h"
#include "support/unit.h"

#include <pthread.h>
#include <sched.h>

enum {
    RING_SIZE = 4096,
    MOST_WORDS = 40,
    RECORDS = 20000
};

static struct perf_event_mmap_page control;
static uint64_t data[RING_SIZE / sizeof(uint64_t)];
static struct nt_perf_ring ring = {&control, (const unsigned char *)data, RING_SIZE};
static struct nt_perf_scratch scratch;

static void put(uint64_t position, uint64_t word)
{
    data[position % RING_SIZE / sizeof word] = word;
}

static uint64_t header_of(uint64_t size)
{
    return PERF_RECORD_SAMPLE | size << 48;
}

static void *act_as_kernel(void *unused)
{
    uint64_t lengths = 1, values = 2, head = control.data_head;
    for (int written = 0; written < RECORDS; written++) {
        const uint64_t size = (1 + nt_random_next(&lengths) % MOST_WORDS) * sizeof(uint64_t);
        while (head + size - __atomic_load_n(&control.data_tail, __ATOMIC_ACQUIRE) > RING_SIZE)
            sched_yield();
        put(head, header_of(size));
        for (uint64_t at = sizeof(uint64_t); at < size; at += sizeof(uint64_t))
            put(head + at, nt_random_next(&values));
        __atomic_store_n(&control.data_head, head += size, __ATOMIC_RELEASE);
    }
    return unused;
}

static void records_that_wrap_around_come_out_whole(void)
{
    pthread_t kernel;
    NT_REQUIRE(pthread_create(&kernel, NULL, act_as_kernel, NULL) == 0);
    uint64_t values = 2, wrong = 0, wrapped = 0;
    for (int read = 0; read < RECORDS; read++) {
        const struct perf_event_header *record;
        while (!(record = nt_perf_ring_peek(&ring, &scratch)))
            sched_yield();
        wrapped += (const void *)record == scratch.words;
        for (size_t i = 1; i < record->size / sizeof(uint64_t); i++)
            wrong += ((const uint64_t *)record)[i] != nt_random_next(&values);
        nt_perf_ring_pop(&ring, record);
    }
    pthread_join(kernel, NULL);
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(wrapped > 100);
}

static void a_senseless_header_empties_the_ring(void)
{
    const uint64_t sizes[] = {0, 12, 128};
    for (size_t i = 0; i < NT_COUNT_OF(sizes); i++) {
        put(control.data_head, header_of(sizes[i]));
        control.data_head += 64;
        CU_ASSERT_PTR_NULL(nt_perf_ring_peek(&ring, &scratch));
        CU_ASSERT_EQUAL(nt_perf_ring_used(&ring), 0);
    }
}

NT_TEST_MAIN(NT_TEST(records_that_wrap_around_come_out_whole), NT_TEST(a_senseless_header_empties_the_ring))
