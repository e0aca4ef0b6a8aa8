#include "base/hash.h"
#include "base/ring.h"
#include "support/unit.h"

#include <pthread.h>
#include <sched.h>

enum {
    RING_SIZE = 1024,
    MOST_WORDS = 12,
    RECORDS = 100000
};

struct record {
    uint64_t words;
    uint64_t values[];
};

static struct nt_ring ring;
static uint64_t storage[RING_SIZE / sizeof(uint64_t) + 1 + MOST_WORDS];

static size_t size_of(uint64_t words)
{
    return sizeof(struct record) + words * sizeof(uint64_t);
}

static void *write_records(void *unused)
{
    uint64_t lengths = 1, values = 2;
    for (int written = 0; written < RECORDS; written++) {
        const uint64_t words = nt_random_next(&lengths) % (MOST_WORDS + 1);
        struct record *record;
        while (!(record = nt_ring_reserve(&ring, size_of(words), 0)))
            sched_yield();
        record->words = words;
        for (uint64_t i = 0; i < words; i++)
            record->values[i] = nt_random_next(&values);
        nt_ring_commit(&ring, size_of(words));
    }
    return unused;
}

static void records_of_any_length_cross_threads_whole_and_in_order(void)
{
    nt_ring_init(&ring, storage, RING_SIZE);
    pthread_t writer;
    NT_REQUIRE(pthread_create(&writer, NULL, write_records, NULL) == 0);
    uint64_t lengths = 1, values = 2, wrong = 0;
    for (int read = 0; read < RECORDS; read++) {
        const struct record *record;
        while (!(record = nt_ring_peek(&ring)))
            sched_yield();
        wrong += record->words != nt_random_next(&lengths) % (MOST_WORDS + 1);
        for (uint64_t i = 0; i < record->words; i++)
            wrong += record->values[i] != nt_random_next(&values);
        nt_ring_pop(&ring, size_of(record->words));
    }
    pthread_join(writer, NULL);
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT_PTR_NULL(nt_ring_peek(&ring));
}

static void spare_room_is_kept_for_those_that_may_use_it(void)
{
    nt_ring_init(&ring, storage, RING_SIZE);
    size_t used = 0;
    for (; nt_ring_reserve(&ring, 32, 64); used += 32)
        nt_ring_commit(&ring, 32);
    CU_ASSERT_EQUAL(used, RING_SIZE - 64);
    CU_ASSERT_PTR_NOT_NULL(nt_ring_reserve(&ring, 64, 0));
    CU_ASSERT_PTR_NULL(nt_ring_reserve(&ring, 72, 0));
}

NT_TEST_MAIN(NT_TEST(records_of_any_length_cross_threads_whole_and_in_order),
             NT_TEST(spare_room_is_kept_for_those_that_may_use_it))
