#include "resolve/subsample.h"
#include "support/unit.h"

enum {
    CAPACITY = 1000,
    SAMPLES = 300000
};

static void add(struct nt_subsample *subsample, uint32_t slot, uint64_t time, uint64_t weight)
{
    const struct nt_sample_record sample = {
        .header.subject = slot, .time = time, .weight = weight, .frame = (uint32_t)weight};
    CU_ASSERT_FATAL(nt_subsample_add(subsample, &sample));
}

/** Every other sample weighs three times as much, which a fixed stride would get wrong. */
static void totals_are_exact_and_shares_are_right(void)
{
    struct nt_subsample subsample = {.capacity = CAPACITY, .random = 1};
    add(&subsample, 1, 0, 7);
    for (uint64_t time = 0; time < SAMPLES; time++)
        add(&subsample, 0, time, time % 2 ? 3 : 1);
    uint64_t weights[2] = {0}, heavy = 0, last = 0;
    NT_VEC_EACH (stratum, &subsample.strata) {
        const struct nt_sample_record *sample = &stratum->sample;
        weights[sample->header.subject] += sample->weight;
        heavy += sample->frame == 3 ? sample->weight : 0;
        CU_ASSERT(sample->time >= last && sample->time - last < SAMPLES / 100);
        last = sample->time;
    }
    CU_ASSERT(subsample.strata.count >= CAPACITY / 2 && subsample.strata.count <= CAPACITY);
    CU_ASSERT(weights[0] == UINT64_C(2) * SAMPLES && weights[1] == 7 && last > SAMPLES - SAMPLES / 100);
    CU_ASSERT_DOUBLE_EQUAL((double)heavy / (double)weights[0], 0.75, 0.06);
    nt_subsample_free(&subsample);
}

static void more_slots_than_room_each_keep_a_few(void)
{
    struct nt_subsample subsample = {.capacity = 8};
    for (uint32_t time = 0; time < 10000; time++)
        add(&subsample, time % 100, time, 1);
    CU_ASSERT(subsample.strata.count >= 100 && subsample.strata.count <= 400);
    nt_subsample_free(&subsample);
}

NT_TEST_MAIN(NT_TEST(totals_are_exact_and_shares_are_right), NT_TEST(more_slots_than_room_each_keep_a_few))
