#include "resolve/pause.h"
#include "support/unit.h"

static void pauses_add_up_and_do_not_nest(void)
{
    struct nt_pause pause = {0};
    uint64_t tallies[NT_TALLY_COUNT] = {0};
    nt_pause_set(&pause, false, 50);
    nt_pause_set(&pause, true, 100);
    nt_pause_set(&pause, true, 120);
    nt_pause_settle(&pause, 130, tallies);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_PAUSED_TIME], 30);
    nt_pause_set(&pause, false, 125); /* Seen late. */
    nt_pause_set(&pause, true, 200);
    nt_pause_set(&pause, false, 205);
    nt_pause_settle(&pause, 300, tallies);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_PAUSED_TIME], 35);
}

static void only_losses_outside_pauses_count(void)
{
    struct nt_pause pause = {0};
    uint64_t tallies[NT_TALLY_COUNT] = {[NT_TALLY_LOST_RING_FULL] = 7};
    nt_pause_set(&pause, true, 100);
    nt_pause_settle(&pause, 100, tallies);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_RING_FULL], 7);

    tallies[NT_TALLY_LOST_RING_FULL] += 500;
    tallies[NT_TALLY_LOST_FAULTS] += 3;
    nt_pause_settle(&pause, 200, tallies);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_RING_FULL], 7);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_FAULTS], 3);

    tallies[NT_TALLY_LOST_THROTTLED] += 40;
    nt_pause_set(&pause, false, 275);
    nt_pause_settle(&pause, 300, tallies);
    CU_ASSERT_EQUAL(tallies[NT_TALLY_LOST_THROTTLED], 10);
}

NT_TEST_MAIN(NT_TEST(pauses_add_up_and_do_not_nest), NT_TEST(only_losses_outside_pauses_count))
