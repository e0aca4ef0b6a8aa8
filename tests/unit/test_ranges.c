#include "base/hash.h"
#include "resolve/order.h"
#include "resolve/ranges.h"
#include "support/unit.h"

enum {
    SPACE = 500
};

static void count_bytes(void *total, const struct nt_range *piece)
{
    *(uint64_t *)total += piece->end - piece->start;
}

static void ranges_agree_with_a_byte_map_under_random_changes(void)
{
    uint32_t owners[SPACE] = {0};
    struct nt_ranges ranges = {0};
    uint64_t seed = 3;
    for (uint32_t step = 1; step < 5000; step++) {
        const uint64_t start = nt_random_next(&seed) % (SPACE - 40),
                       end = start + 1 + nt_random_next(&seed) % 40;
        const uint32_t owner = nt_random_next(&seed) % 3 ? step : 0;
        uint64_t expected = 0, removed = 0;
        for (uint64_t at = start; at < end; at++) {
            expected += owners[at] != 0;
            owners[at] = owner;
        }
        nt_ranges_cut(&ranges, start, end, count_bytes, &removed);
        NT_REQUIRE(removed == expected);
        NT_REQUIRE(!owner ||
                   nt_ranges_add(&ranges, &(struct nt_range){.start = start, .end = end, .owner = owner}));
        for (uint64_t at = step % 7; at < SPACE; at += 7) {
            const struct nt_range *range = nt_ranges_find(&ranges, at);
            NT_REQUIRE((range ? range->owner : 0) == owners[at]);
        }
    }
    nt_ranges_free(&ranges);
    CU_ASSERT_EQUAL(ranges.count, 0);
}

static void sources_are_merged_in_time_order(void)
{
    enum {
        SOURCES = 37,
        ITEMS = 50
    };
    unsigned left[SOURCES];
    struct nt_order order = {0};
    uint64_t seed = 5, last = 0, taken = 0;
    for (size_t source = 0; source < SOURCES; source++) {
        left[source] = ITEMS;
        nt_order_add(&order, nt_random_next(&seed) % 100, source);
    }
    for (; order.turns.count > 0; taken++) {
        const struct nt_turn turn = order.turns.items[0];
        NT_REQUIRE(turn.time >= last);
        last = turn.time;
        if (--left[turn.source] > 0)
            nt_order_postpone(&order, last + nt_random_next(&seed) % 100);
        else
            nt_order_drop(&order);
    }
    CU_ASSERT_EQUAL(taken, (uint64_t)SOURCES * ITEMS);
    NT_VEC_FREE(&order.turns);
}

NT_TEST_MAIN(NT_TEST(ranges_agree_with_a_byte_map_under_random_changes),
             NT_TEST(sources_are_merged_in_time_order))
