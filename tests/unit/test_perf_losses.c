/* Each record that a perf event loses is counted once, under its true cause. */
#include "samplers/perf_event.h"
#include "support/unit.h"

#include <string.h>

static struct perf_event_mmap_page control;
static uint64_t data[512];
static struct nt_perf_scratch scratch;
static uint64_t tallies[NT_TALLY_COUNT];

static struct nt_perf_event open_event(void)
{
    control = (struct perf_event_mmap_page){0};
    memset(tallies, 0, sizeof tallies);
    return (struct nt_perf_event){
        .attr = {.sample_type = PERF_SAMPLE_READ, .read_format = NT_PERF_FORMAT_LOST},
        .ring = {&control, (const unsigned char *)data, sizeof data},
    };
}

/** A LOST record has an id and its count; a sample has the counter and the count of all losses so far. */
static void put(uint32_t type, uint64_t lost)
{
    const struct {
        struct perf_event_header header;
        uint64_t first;
        uint64_t lost;
    } record = {{.type = type, .size = sizeof record}, 1, lost};
    memcpy((char *)data + control.data_head, &record, sizeof record);
    control.data_head += sizeof record;
}

static void drain(struct nt_perf_event *event)
{
    const struct nt_sample_sink sink = {.tallies = tallies, .scratch = &scratch};
    struct nt_perf_sample sample;
    for (const struct perf_event_header *record; (record = nt_perf_event_peek(event, 0, &sink, &sample));
         nt_perf_ring_pop(&event->ring, record))
        nt_perf_event_count_dropped(event, &sample, tallies);
}

static void a_lost_record_means_a_full_ring(void)
{
    struct nt_perf_event event = open_event();
    put(PERF_RECORD_SAMPLE, 0);
    put(PERF_RECORD_LOST, 40);
    put(PERF_RECORD_SAMPLE, 40);
    drain(&event);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_RING_FULL], 40);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_IN_KERNEL], 0);
}

static void a_loss_without_a_record_is_the_kernels(void)
{
    struct nt_perf_event event = open_event();
    put(PERF_RECORD_SAMPLE, 2);
    put(PERF_RECORD_SAMPLE, 2);
    drain(&event);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_IN_KERNEL], 2);
    CU_ASSERT(event.after_gap);

    put(PERF_RECORD_LOST, 40);
    put(PERF_RECORD_SAMPLE, 44);
    drain(&event);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_RING_FULL], 40);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_IN_KERNEL], 4);
    CU_ASSERT_EQUAL(event.lost, 44); /* So none is counted again at the close. */
}

NT_TEST_MAIN(NT_TEST(a_lost_record_means_a_full_ring), NT_TEST(a_loss_without_a_record_is_the_kernels))
